// Which of its host's devices a rank takes.
#pragma once

#include <vector>

#include "codelets/device/device.hpp"

namespace poolfft::runtime {

struct DeviceRequest {
  bool cpu = true;
  bool cuda = false;
  /// OpenCL's GPUs, or its other devices where it has none.
  bool opencl = false;
  /// Every real GPU, which may be none.
  bool all = false;
};

/// This rank's share of the requested devices. The ranks of a host agree without a message. Throws an Error
/// of kind `unavailable` where a kind that was named has no device.
std::vector<codelets::DeviceDescription> choose_devices(
    const DeviceRequest& request, const std::vector<int>& first_cpu_of_each_rank_on_host, int own_place);

/// What a request means, given what each kind shows. A GPU that both show counts once, as CUDA's.
std::vector<codelets::DeviceDescription> requested_devices(
    const DeviceRequest& request, const std::vector<codelets::DeviceDescription>& cuda,
    const std::vector<codelets::DeviceDescription>& opencl);

/// The devices of `rank`, given `is_near[rank][device]`. Every device is used and every rank gets one, as
/// evenly as can be. Within that, near pairs come first.
std::vector<int> share_of_devices(const std::vector<std::vector<bool>>& is_near, int rank);

}  // namespace poolfft::runtime
