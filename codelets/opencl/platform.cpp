// The entry to the OpenCL module: the devices of all installed drivers.
#include <array>
#include <cstdio>
#include <stdexcept>

#include "codelets/opencl/backend.hpp"

namespace poolfft::codelets::opencl {
namespace {

std::string text_property(cl_device_id device, cl_device_info name) {
  std::size_t bytes = 0;
  if (clGetDeviceInfo(device, name, 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::vector<char> text(bytes + 1);
  clGetDeviceInfo(device, name, bytes, text.data(), nullptr);
  return text.data();
}

/// Each vendor has its own extension, whose names older headers lack.
std::string pci_address_of(cl_device_id device) {
  constexpr cl_device_info khronos_bus_info = 0x410F;
  constexpr cl_device_info nvidia_bus = 0x4008;
  constexpr cl_device_info nvidia_slot = 0x4009;
  constexpr cl_device_info nvidia_domain = 0x400A;
  constexpr cl_device_info amd_topology = 0x4037;

  const std::string extensions = text_property(device, CL_DEVICE_EXTENSIONS);
  const auto has = [&](const char* name) { return extensions.find(name) != std::string::npos; };
  std::array<cl_uint, 4> parts{};  // Domain, bus, device and function.
  if (has("cl_khr_pci_bus_info")) {
    parts = property<decltype(parts)>(device, khronos_bus_info);
  } else if (has("cl_nv_device_attribute_query")) {
    const auto slot = property<cl_uint>(device, nvidia_slot);
    parts = {property<cl_uint>(device, nvidia_domain), property<cl_uint>(device, nvidia_bus), slot >> 3,
             slot & 7};
  } else if (has("cl_amd_device_attribute_query")) {
    const auto topology = property<std::array<cl_uchar, 24>>(device, amd_topology);
    parts = {0, topology[21], topology[22], topology[23]};
  }
  if (parts == decltype(parts){}) return {};
  std::array<char, 40> address{};
  std::snprintf(address.data(), address.size(), "%04x:%02x:%02x.%x", parts[0], parts[1], parts[2], parts[3]);
  return address.data();
}

class OpenclPlatform final : public device::Platform {
 public:
  std::vector<DeviceDescription> list() override {
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0)
      throw std::runtime_error("no OpenCL driver is installed");
    std::vector<cl_platform_id> drivers(count);
    clGetPlatformIDs(count, drivers.data(), nullptr);
    for (cl_platform_id driver : drivers) add_devices_of(driver);
    if (devices_.empty()) throw std::runtime_error("the installed OpenCL drivers show no usable device");

    std::vector<DeviceDescription> descriptions;
    for (cl_device_id device : devices_) {
      descriptions.push_back(
          {.kind = DeviceKind::opencl,
           .number = static_cast<int>(descriptions.size()),
           .name = text_property(device, CL_DEVICE_NAME),
           .pci_address = pci_address_of(device),
           .memory_bytes = static_cast<Index>(property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
           .is_gpu = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
           .opencl_id = device});
    }
    return descriptions;
  }

  std::unique_ptr<device::Backend> open(int number) override { return make_backend(devices_[number]); }

 private:
  void add_devices_of(cl_platform_id driver) {
    cl_uint count = 0;
    if (clGetDeviceIDs(driver, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return;
    std::vector<cl_device_id> found(count);
    if (clGetDeviceIDs(driver, CL_DEVICE_TYPE_ALL, count, found.data(), nullptr) != CL_SUCCESS) return;
    for (cl_device_id device : found) {
      const std::string version = text_property(device, CL_DEVICE_VERSION);
      const bool is_too_old = version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
      if (!is_too_old && property<cl_bool>(device, CL_DEVICE_AVAILABLE) != 0 &&
          property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != 0) {
        devices_.push_back(device);
      }
    }
  }

  std::vector<cl_device_id> devices_;
};

}  // namespace
}  // namespace poolfft::codelets::opencl

poolfft::codelets::device::Platform* poolfft_device_platform() {
  static auto* const platform = new poolfft::codelets::opencl::OpenclPlatform;
  return platform;
}
