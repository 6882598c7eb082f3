#include "runtime/workers/drivers.hpp"

#include <starpu.h>

namespace poolfft::runtime {

std::vector<int> starpu_drivers() {
  std::vector<int> drivers;
  for (int worker = 0; worker < static_cast<int>(starpu_worker_get_count()); ++worker) {
    const starpu_worker_archtype type = starpu_worker_get_type(worker);
    if (type == STARPU_CUDA_WORKER || type == STARPU_OPENCL_WORKER) drivers.push_back(worker);
  }
  return drivers;
}

bool drives(int driver, const codelets::DeviceDescription& device) {
  if (starpu_worker_get_type(driver) == STARPU_CUDA_WORKER)
    return device.kind == codelets::DeviceKind::cuda && starpu_worker_get_devid(driver) == device.number;
#ifdef STARPU_USE_OPENCL
  cl_device_id driven = nullptr;
  starpu_opencl_get_device(starpu_worker_get_devid(driver), &driven);
  return driven == device.opencl_id;
#else
  return false;
#endif
}

}  // namespace poolfft::runtime
