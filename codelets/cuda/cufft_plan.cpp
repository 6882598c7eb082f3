#include "codelets/cuda/cufft_plan.hpp"

#include <cufft.h>

#include <map>
#include <string>
#include <vector>

namespace poolfft::codelets::cuda {
namespace {

using tasks::LineKind;

/// cuFFT has no texts of its own.
std::string name_of(cufftResult status) {
  static const std::map<cufftResult, const char*> names{
      {CUFFT_INVALID_PLAN, "CUFFT_INVALID_PLAN"},   {CUFFT_ALLOC_FAILED, "CUFFT_ALLOC_FAILED"},
      {CUFFT_INVALID_VALUE, "CUFFT_INVALID_VALUE"}, {CUFFT_INTERNAL_ERROR, "CUFFT_INTERNAL_ERROR"},
      {CUFFT_EXEC_FAILED, "CUFFT_EXEC_FAILED"},     {CUFFT_SETUP_FAILED, "CUFFT_SETUP_FAILED"},
      {CUFFT_INVALID_SIZE, "CUFFT_INVALID_SIZE"},   {CUFFT_INVALID_DEVICE, "CUFFT_INVALID_DEVICE"},
      {CUFFT_NO_WORKSPACE, "CUFFT_NO_WORKSPACE"},   {CUFFT_NOT_SUPPORTED, "CUFFT_NOT_SUPPORTED"}};
  const auto known = names.find(status);
  return known != names.end() ? known->second : "cuFFT's error " + std::to_string(status);
}

void check_cufft(cufftResult status, const char* call) {
  if (status == CUFFT_SUCCESS) return;
  std::string text = std::string{call} + " failed: " + name_of(status);
  if (const cudaError_t cause = cudaGetLastError(); cause != cudaSuccess)
    text += std::string{" ("} + cudaGetErrorString(cause) + ")";
  device::fail(status == CUFFT_ALLOC_FAILED ? std::errc::not_enough_memory : std::errc::io_error, text);
}

cufftType type_of(const device::FftShape& shape) {
  const bool is_double = shape.precision == tasks::Precision::float64;
  if (shape.kind == LineKind::real_to_complex) return is_double ? CUFFT_D2Z : CUFFT_R2C;
  if (shape.kind == LineKind::complex_to_real) return is_double ? CUFFT_Z2D : CUFFT_C2R;
  return is_double ? CUFFT_Z2Z : CUFFT_C2C;
}

class CufftPlan final : public device::Fft {
 public:
  CufftPlan(const Context& context, const device::FftShape& shape)
      : context_(context),
        type_(type_of(shape)),
        direction_(shape.kind == LineKind::backward ? CUFFT_INVERSE : CUFFT_FORWARD) {
    const Context::Scope scope{context};
    check_cufft(cufftCreate(&handle_), "cufftCreate");
    try {
      // One work area serves all plans, and counts towards the memory limit.
      check_cufft(cufftSetAutoAllocation(handle_, 0), "cufftSetAutoAllocation");
      std::vector<long long> lengths(shape.lengths.begin(), shape.lengths.end());
      // Without embeddings it takes the basic layout, and ignores the strides and distances.
      long long* const embedding = shape.is_interleaved ? lengths.data() : nullptr;
      const long long stride = shape.is_interleaved ? shape.batch : 1;
      check_cufft(cufftMakePlanMany64(handle_, static_cast<int>(lengths.size()), lengths.data(), embedding,
                                      stride, 1, embedding, stride, 1, type_, shape.batch, &work_bytes_),
                  "cufftMakePlanMany64");
    } catch (...) {
      cufftDestroy(handle_);
      throw;
    }
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() override { context_.release(cufftDestroy, handle_); }

  [[nodiscard]] Index work_bytes() const override { return static_cast<Index>(work_bytes_); }

  void run(device::Queue queue, std::byte* input, std::byte* output, std::byte* work) override {
    const Context::Scope scope{context_};
    check_cufft(cufftSetStream(handle_, static_cast<cudaStream_t>(queue)), "cufftSetStream");
    if (work_bytes_ > 0) check_cufft(cufftSetWorkArea(handle_, work), "cufftSetWorkArea");
    check_cufft(execute(input, output), "cufftExec");
  }

 private:
  template <class Input, class Output, class... Direction>
  cufftResult call(cufftResult (*function)(cufftHandle, Input*, Output*, Direction...), void* input,
                   void* output, Direction... direction) const {
    return function(handle_, static_cast<Input*>(input), static_cast<Output*>(output), direction...);
  }

  cufftResult execute(void* input, void* output) const {
    if (type_ == CUFFT_R2C) return call(cufftExecR2C, input, output);
    if (type_ == CUFFT_D2Z) return call(cufftExecD2Z, input, output);
    if (type_ == CUFFT_C2R) return call(cufftExecC2R, input, output);
    if (type_ == CUFFT_Z2D) return call(cufftExecZ2D, input, output);
    if (type_ == CUFFT_C2C) return call(cufftExecC2C, input, output, direction_);
    return call(cufftExecZ2Z, input, output, direction_);
  }

  const Context& context_;
  cufftType type_;
  int direction_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace

std::unique_ptr<device::Fft> make_cufft_plan(const Context& context, const device::FftShape& shape) {
  return std::make_unique<CufftPlan>(context, shape);
}

}  // namespace poolfft::codelets::cuda
