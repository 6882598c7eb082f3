#include "codelets/device/modules.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <stdexcept>
#include <string_view>

#include "codelets/cuda/driver.hpp"

namespace poolfft::codelets {
namespace {

/// Empty where the back end was not built.
constexpr std::string_view module_name(DeviceKind kind) {
  constexpr std::array<const char*, 2> names{POOLFFT_CUDA_MODULE, POOLFFT_OPENCL_MODULE};
  return names[static_cast<int>(kind)];
}

/// Looks along this library's own search path. dlopen would use that of its caller, which is another library
/// wherever a sanitizer or a profiler wraps it.
std::string locate_module(const std::string& name) {
  Dl_info symbol{};
  void* self = nullptr;
  Dl_serinfo sizes{};
  if (dladdr1(reinterpret_cast<void*>(&locate_module), &symbol, &self, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes) != 0) {
    return name;
  }
  std::vector<Dl_serinfo> storage(sizes.dls_size / sizeof sizes + 1, sizes);
  if (dlinfo(self, RTLD_DI_SERINFO, storage.data()) != 0) return name;
  const Dl_serpath* folders = storage.front().dls_serpath;
  for (unsigned index = 0; index < sizes.dls_cnt; ++index) {
    std::string path = std::string{folders[index].dls_name} + "/" + name;
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return name;
}

}  // namespace

void* load_module(const std::string& name, const char* entry) {
  void* const module = dlopen(locate_module(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const address = module != nullptr ? dlsym(module, entry) : nullptr;
  if (address == nullptr)
    throw std::runtime_error(std::string{"its back end does not load ("} + dlerror() + ")");
  return address;
}

bool is_compiled_in(DeviceKind kind) { return !module_name(kind).empty(); }

device::Platform& device::load_platform(DeviceKind kind) {
  const bool is_cuda = kind == DeviceKind::cuda;
  if (!is_compiled_in(kind)) {
    throw std::runtime_error(std::string{"poolfft was built without "} +
                             (is_cuda ? "the CUDA toolkit" : "OpenCL and VkFFT"));
  }
  // cuFFT is large, and of no use without the driver.
  if (is_cuda && dlopen(cuda::driver_library, RTLD_LAZY | RTLD_LOCAL) == nullptr) {
    throw std::runtime_error(std::string{"NVIDIA's driver is not installed ("} + dlerror() + ")");
  }
  return *reinterpret_cast<decltype(&poolfft_device_platform)>(
      load_module(std::string{module_name(kind)}, "poolfft_device_platform"))();
}

}  // namespace poolfft::codelets
