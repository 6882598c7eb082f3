// The entries of libcufft.
#include <cufft.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>

#include "memory.hpp"
#include "streams.hpp"
#include "transform.hpp"

namespace poolfft::emulator {
namespace {

using Kind = Transform::Kind;

/// The manual's "advanced data layout" of one side, or the basic one where there is no embedding.
struct Layout {
  std::vector<long long> embedding;
  long long stride = 1;
  long long distance = 0;
};

struct Plan {
  Device* device = nullptr;
  int generation = 0;
  bool allocates = true;
  cudaStream_t stream = nullptr;
  cufftType type = CUFFT_C2C;
  std::vector<long long> lengths;
  long long batch = 0;
  Layout input;
  Layout output;
  std::size_t work_bytes = 0;
  void* work = nullptr;
  void* own_work = nullptr;
};

std::map<cufftHandle, Plan>& plans() {
  static auto& all = *new std::map<cufftHandle, Plan>;
  return all;
}

std::atomic<std::int64_t> waiting_transforms = 0;

struct CufftRefusal {
  cufftResult result;
};
void demand(bool condition, cufftResult result) {
  if (!condition) throw CufftRefusal{result};
}

template <class Body>
cufftResult cufft_call(Body body, cufftResult for_cuda_error = CUFFT_INTERNAL_ERROR) {
  const std::lock_guard lock{mutex()};
  try {
    body();
    return CUFFT_SUCCESS;
  } catch (const CufftRefusal& refusal) {
    return refusal.result;
  } catch (const Refusal& refusal) {
    return refusal.error == cudaErrorMemoryAllocation ? CUFFT_ALLOC_FAILED : for_cuda_error;
  }
}

Plan& plan_of(cufftHandle handle) {
  const auto known = plans().find(handle);
  demand(known != plans().end(), CUFFT_INVALID_PLAN);
  Plan& plan = known->second;
  if (plan.device != nullptr && plan.generation != plan.device->generation)
    crash("a cuFFT plan was used after cudaDeviceReset");
  return plan;
}

Transform transform_of(const Plan& plan, int direction, bool in_place) {
  const cufftType type = plan.type;
  Transform transform{type == CUFFT_R2C || type == CUFFT_D2Z   ? Kind::real_to_complex
                      : type == CUFFT_C2R || type == CUFFT_Z2D ? Kind::complex_to_real
                      : direction == CUFFT_FORWARD             ? Kind::forward
                                                               : Kind::backward,
                      type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D};
  for (const long long length : plan.lengths) transform.dimensions.push_back({length, 0, 0});
  transform.batch.length = plan.batch;
  for (const bool is_input : {true, false}) {
    const Layout& layout = is_input ? plan.input : plan.output;
    const auto stride_of =
        is_input ? &Transform::Dimension::input_stride : &Transform::Dimension::output_stride;
    std::vector<long long> stored = layout.embedding;
    if (stored.empty()) {
      stored = plan.lengths;
      const long long half = stored.back() / 2 + 1;
      if (transform.kind == (is_input ? Kind::complex_to_real : Kind::real_to_complex)) stored.back() = half;
      if (transform.kind == (is_input ? Kind::real_to_complex : Kind::complex_to_real) && in_place)
        stored.back() = 2 * half;
    }
    long long stride = layout.stride;
    for (std::size_t axis = stored.size(); axis-- > 0; stride *= stored[axis])
      transform.dimensions[axis].*stride_of = stride;
    transform.batch.*stride_of = layout.embedding.empty() ? stride : layout.distance;
  }
  return transform;
}

template <class Integer>
cufftResult make_plan(cufftHandle handle, int rank, const Integer* lengths, const Integer* input_embedding,
                      Integer input_stride, Integer input_distance, const Integer* output_embedding,
                      Integer output_stride, Integer output_distance, cufftType type, Integer batch,
                      size_t* work_bytes) {
  return cufft_call([&] {
    Plan& plan = plan_of(handle);
    demand(plan.device == nullptr, CUFFT_INVALID_PLAN);
    demand(rank >= 1 && rank <= 3 && batch >= 1 && *std::min_element(lengths, lengths + rank) >= 1,
           CUFFT_INVALID_SIZE);
    require_no_capture();
    Device& device = current_device();
    plan.type = type;
    plan.lengths.assign(lengths, lengths + rank);
    plan.batch = batch;
    if (input_embedding != nullptr && output_embedding != nullptr) {
      demand(input_stride >= 1 && output_stride >= 1, CUFFT_INVALID_VALUE);
      plan.input = {{input_embedding, input_embedding + rank}, input_stride, input_distance};
      plan.output = {{output_embedding, output_embedding + rank}, output_stride, output_distance};
    }
    // The manual's best case: as much as the data.
    const Transform transform = transform_of(plan, CUFFT_FORWARD, false);
    plan.work_bytes = std::max(transform.data_bytes(true), transform.data_bytes(false));
    if (plan.allocates) plan.work = plan.own_work = allocate(Allocation::Kind::device, plan.work_bytes);
    if (work_bytes != nullptr) *work_bytes = plan.work_bytes;
    plan.device = &device;
    plan.generation = device.generation;
    ++control().counts.plans;
  });
}

void count_transform(const Transform& transform) {
  Counts& counts = control().counts;
  ++counts.transforms;
  counts.most_waiting_transforms = std::max(counts.most_waiting_transforms, waiting_transforms.load());
  counts.device_traffic += static_cast<std::int64_t>(
      transform.dimensions.size() * (transform.data_bytes(true) + transform.data_bytes(false)));
}

cufftResult execute(cufftHandle handle, cufftType type, void* input, void* output, int direction) {
  const auto body = [&] {
    const Plan& plan = plan_of(handle);
    demand(plan.device != nullptr && plan.type == type, CUFFT_INVALID_PLAN);
    const Transform transform = transform_of(plan, direction, input == output);
    for (const void* array : {input, output}) {
      demand(array != nullptr && reinterpret_cast<std::uintptr_t>(array) % transform.complex_bytes() == 0,
             CUFFT_INVALID_VALUE);
    }
    demand(direction == CUFFT_FORWARD || direction == CUFFT_INVERSE, CUFFT_INVALID_VALUE);
    demand(plan.work != nullptr, CUFFT_NO_WORKSPACE);
    const Device& device = current_device();
    Stream& stream = stream_of(plan.stream);
    Settings& settings = control().settings;
    demand(plan.device == &device && stream.device == &device && settings.transforms_until_refusal-- != 0,
           CUFFT_EXEC_FAILED);

    std::byte* const from = reach_from(device, input, transform.span_bytes(true));
    std::byte* const to = reach_from(device, output, transform.span_bytes(false));
    std::byte* const work = reach_from(device, plan.work, plan.work_bytes);
    const bool faults =
        settings.transforms_until_fault-- == 0 || from == nullptr || to == nullptr || work == nullptr;
    ++waiting_transforms;
    const std::shared_ptr<void> waiting{nullptr, [](void*) { --waiting_transforms; }};
    count_transform(transform);
    enqueue(stream, [transform, from, to, work, faults, waiting, work_bytes = plan.work_bytes] {
      if (faults) return cudaErrorIllegalAddress;
      std::memset(work, 0xff, work_bytes);
      transform.run(from, to);
      return cudaSuccess;
    });
  };
  return cufft_call(body, CUFFT_EXEC_FAILED);
}

}  // namespace

POOLFFT_ENTRY(cufftResult, cufftGetVersion)(int* version) {
  return cufft_call([&] { *version = CUFFT_VERSION; });
}

POOLFFT_ENTRY(cufftResult, cufftCreate)(cufftHandle* handle) {
  return cufft_call([&] {
    static cufftHandle handles = 0;
    plans().try_emplace(*handle = ++handles);
  });
}

POOLFFT_ENTRY(cufftResult, cufftDestroy)(cufftHandle handle) {
  return cufft_call([&] {
    if (const Plan& plan = plan_of(handle); plan.own_work != nullptr) {
      drain(*plan.device);
      release(plan.own_work, Allocation::Kind::device);
    }
    plans().erase(handle);
  });
}

POOLFFT_ENTRY(cufftResult, cufftSetAutoAllocation)(cufftHandle handle, int allocates) {
  return cufft_call([&] { plan_of(handle).allocates = allocates != 0; });
}
POOLFFT_ENTRY(cufftResult, cufftSetWorkArea)(cufftHandle handle, void* work) {
  return cufft_call([&] { plan_of(handle).work = work; });
}
POOLFFT_ENTRY(cufftResult, cufftSetStream)(cufftHandle handle, cudaStream_t stream) {
  return cufft_call([&] { plan_of(handle).stream = stream; });
}
POOLFFT_ENTRY(cufftResult, cufftGetSize)(cufftHandle handle, size_t* work_bytes) {
  return cufft_call([&] { *work_bytes = plan_of(handle).work_bytes; });
}

POOLFFT_ENTRY(cufftResult, cufftMakePlanMany64)
(cufftHandle handle, int rank, long long* lengths, long long* input_embedding, long long input_stride,
 long long input_distance, long long* output_embedding, long long output_stride, long long output_distance,
 cufftType type, long long batch, size_t* work_bytes) {
  return make_plan(handle, rank, lengths, input_embedding, input_stride, input_distance, output_embedding,
                   output_stride, output_distance, type, batch, work_bytes);
}
POOLFFT_ENTRY(cufftResult, cufftMakePlanMany)
(cufftHandle handle, int rank, int* lengths, int* input_embedding, int input_stride, int input_distance,
 int* output_embedding, int output_stride, int output_distance, cufftType type, int batch,
 size_t* work_bytes) {
  return make_plan(handle, rank, lengths, input_embedding, input_stride, input_distance, output_embedding,
                   output_stride, output_distance, type, batch, work_bytes);
}
POOLFFT_ENTRY(cufftResult, cufftPlanMany)
(cufftHandle* handle, int rank, int* lengths, int* input_embedding, int input_stride, int input_distance,
 int* output_embedding, int output_stride, int output_distance, cufftType type, int batch) {
  emulated_cufftCreate(handle);
  return make_plan(*handle, rank, lengths, input_embedding, input_stride, input_distance, output_embedding,
                   output_stride, output_distance, type, batch, nullptr);
}
POOLFFT_ENTRY(cufftResult, cufftPlan1d)(cufftHandle* handle, int length, cufftType type, int batch) {
  return emulated_cufftPlanMany(handle, 1, &length, nullptr, 1, 0, nullptr, 1, 0, type, batch);
}
POOLFFT_ENTRY(cufftResult, cufftPlan2d)(cufftHandle* handle, int slow, int fast, cufftType type) {
  int lengths[] = {slow, fast};
  return emulated_cufftPlanMany(handle, 2, lengths, nullptr, 1, 0, nullptr, 1, 0, type, 1);
}
POOLFFT_ENTRY(cufftResult, cufftPlan3d)(cufftHandle* handle, int slow, int middle, int fast, cufftType type) {
  int lengths[] = {slow, middle, fast};
  return emulated_cufftPlanMany(handle, 3, lengths, nullptr, 1, 0, nullptr, 1, 0, type, 1);
}

POOLFFT_ENTRY(cufftResult, cufftExecC2C)(cufftHandle plan, cufftComplex* from, cufftComplex* to, int sign) {
  return execute(plan, CUFFT_C2C, from, to, sign);
}
POOLFFT_ENTRY(cufftResult, cufftExecR2C)(cufftHandle plan, cufftReal* from, cufftComplex* to) {
  return execute(plan, CUFFT_R2C, from, to, CUFFT_FORWARD);
}
POOLFFT_ENTRY(cufftResult, cufftExecC2R)(cufftHandle plan, cufftComplex* from, cufftReal* to) {
  return execute(plan, CUFFT_C2R, from, to, CUFFT_INVERSE);
}
POOLFFT_ENTRY(cufftResult, cufftExecZ2Z)
(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to, int sign) {
  return execute(plan, CUFFT_Z2Z, from, to, sign);
}
POOLFFT_ENTRY(cufftResult, cufftExecD2Z)(cufftHandle plan, cufftDoubleReal* from, cufftDoubleComplex* to) {
  return execute(plan, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}
POOLFFT_ENTRY(cufftResult, cufftExecZ2D)(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleReal* to) {
  return execute(plan, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}

}  // namespace poolfft::emulator
