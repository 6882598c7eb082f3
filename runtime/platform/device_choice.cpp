#include "runtime/platform/device_choice.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

#include <poolfft/error.hpp>

#include "runtime/platform/topology.hpp"

namespace poolfft::runtime {
namespace {

using codelets::DeviceDescription;
using codelets::DeviceKind;

/// Asking OpenCL itself would load every driver, and PoCL's brings a whole compiler.
bool may_have_opencl_gpu(bool cuda_has_devices) {
  std::error_code ignored;
  const auto exists = [&](const char* path) { return std::filesystem::exists(path, ignored); };
  if (exists("/dev/kfd") || (!cuda_has_devices && (exists("/dev/nvidia0") || exists("/dev/dxg"))))
    return true;
  for (const auto& node : std::filesystem::directory_iterator{"/dev/dri", ignored}) {
    const std::string name = node.path().filename();
    std::string vendor;
    std::ifstream{"/sys/class/drm/" + name + "/device/vendor"} >> vendor;
    const bool is_amd_or_intel = vendor == "0x1002" || vendor == "0x8086";
    if (name.starts_with("renderD") && is_amd_or_intel) return true;
  }
  return false;
}

std::vector<DeviceDescription> listed(DeviceKind kind, bool is_named) {
  std::vector<DeviceDescription> devices = codelets::list_devices(kind);
  if (is_named && devices.empty()) {
    throw Error(ErrorKind::unavailable, std::string{"no "} + (kind == DeviceKind::cuda ? "cuda" : "opencl") +
                                            " device is available: " + codelets::why_no_devices(kind));
  }
  return devices;
}

/// For each of `items`, one of at most as many `holders`, whose loads then differ by at most one.
std::vector<int> deal(int items, int holders, const std::function<bool(int item, int holder)>& is_near) {
  std::vector<int> holder_of(items, -1);
  std::vector<int> loads(holders);
  const int even_load = items / holders;
  int spare = items % holders;
  for (const bool only_near : {true, false}) {
    for (int item = 0; item < items; ++item) {
      if (holder_of[item] >= 0) continue;
      int best = -1;
      for (int holder = 0; holder < holders; ++holder) {
        const bool has_room = loads[holder] < even_load + (spare > 0 ? 1 : 0);
        if (has_room && (!only_near || is_near(item, holder)) && (best < 0 || loads[holder] < loads[best])) {
          best = holder;
        }
      }
      if (best < 0) continue;
      holder_of[item] = best;
      if (++loads[best] > even_load) --spare;
    }
  }
  return holder_of;
}

}  // namespace

std::vector<DeviceDescription> requested_devices(const DeviceRequest& request,
                                                 const std::vector<DeviceDescription>& cuda,
                                                 const std::vector<DeviceDescription>& opencl) {
  const bool takes_cuda = request.cuda || request.all;
  std::vector<DeviceDescription> devices;
  if (takes_cuda) devices = cuda;
  if (!request.opencl && !request.all) return devices;

  const bool takes_others = request.opencl && std::ranges::none_of(opencl, &DeviceDescription::is_gpu);
  for (const DeviceDescription& device : opencl) {
    const auto is_same = [&](const DeviceDescription& other) {
      return device.pci_address.empty() ? device.name == other.name : device.pci_address == other.pci_address;
    };
    if ((device.is_gpu || takes_others) && !(takes_cuda && std::ranges::any_of(cuda, is_same))) {
      devices.push_back(device);
    }
  }
  return devices;
}

std::vector<int> share_of_devices(const std::vector<std::vector<bool>>& is_near, int rank) {
  const auto ranks = static_cast<int>(is_near.size());
  const auto devices = static_cast<int>(is_near[rank].size());
  if (devices == 0) return {};
  if (devices < ranks) {
    return {deal(ranks, devices, [&](int user, int device) { return is_near[user][device]; })[rank]};
  }
  const std::vector<int> users =
      deal(devices, ranks, [&](int device, int user) { return is_near[user][device]; });
  std::vector<int> share;
  for (int device = 0; device < devices; ++device) {
    if (users[device] == rank) share.push_back(device);
  }
  return share;
}

std::vector<DeviceDescription> choose_devices(const DeviceRequest& request,
                                              const std::vector<int>& first_cpu_of_each_rank_on_host,
                                              int own_place) {
  std::vector<DeviceDescription> cuda;
  std::vector<DeviceDescription> opencl;
  if (request.cuda || request.all) cuda = listed(DeviceKind::cuda, request.cuda);
  if (request.opencl || (request.all && may_have_opencl_gpu(!cuda.empty()))) {
    opencl = listed(DeviceKind::opencl, request.opencl);
  }
  const std::vector<DeviceDescription> devices = requested_devices(request, cuda, opencl);
  if (devices.empty()) return {};

  std::vector<std::vector<bool>> nearness;
  for (const int cpu : first_cpu_of_each_rank_on_host) {
    std::vector<bool>& row = nearness.emplace_back();
    for (const DeviceDescription& device : devices) row.push_back(is_near(cpu, device.pci_address));
  }
  std::vector<DeviceDescription> share;
  for (const int device : share_of_devices(nearness, own_place)) share.push_back(devices[device]);
  return share;
}

}  // namespace poolfft::runtime
