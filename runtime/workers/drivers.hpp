// StarPU's own threads for devices, which a host's StarPU may have.
#pragma once

#include <vector>

#include "codelets/device/device.hpp"

namespace poolfft::runtime {

/// The numbers that StarPU has for its CUDA and OpenCL workers.
std::vector<int> starpu_drivers();

/// Whether that worker drives this device.
bool drives(int driver, const codelets::DeviceDescription& device);

}  // namespace poolfft::runtime
