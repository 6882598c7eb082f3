#include "bench/harness/device_arrays.hpp"

#include <algorithm>

#include <poolfft/error.hpp>

#include "bench/harness/cuda.hpp"

namespace poolfft::bench {

#ifdef POOLFFT_BENCH_CUFFT

DeviceArrays::DeviceArrays(const Problem& problem, Index input_bytes, Index output_bytes, int rank_in_node) {
  cuda::select_gpu(rank_in_node);
  const auto allocate = [](Index bytes) {
    return Array{cuda::allocate_pinned(bytes), cuda::allocate_on_device(bytes)};
  };
  input_ = allocate(problem.in_place ? std::max(input_bytes, output_bytes) : input_bytes);
  output_ = problem.in_place ? input_ : allocate(output_bytes);
  input_.bytes = input_bytes;
  output_.bytes = output_bytes;
}

void DeviceArrays::upload() const { cuda::copy(input_.on_device.get(), input_.on_host.get(), input_.bytes); }
void DeviceArrays::download() const {
  cuda::copy(output_.on_host.get(), output_.on_device.get(), output_.bytes);
}
void DeviceArrays::wait() { cuda::wait_for_device(); }

#else

DeviceArrays::DeviceArrays(const Problem& /*problem*/, Index /*input_bytes*/, Index /*output_bytes*/,
                           int /*rank_in_node*/) {
  throw Error{ErrorKind::unavailable,
              "no cuda device is available: poolfft was built without the CUDA toolkit"};
}

void DeviceArrays::upload() const {}
void DeviceArrays::download() const {}
void DeviceArrays::wait() {}

#endif

}  // namespace poolfft::bench
