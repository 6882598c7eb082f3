#include "machine.hpp"

#include <cstdio>
#include <cstdlib>

namespace poolfft::emulator {

// Nothing here is ever destroyed, since streams may still run while the process exits.

std::mutex& mutex() {
  static auto& one = *new std::mutex;
  return one;
}

std::vector<Device>& devices() {
  static auto& all = *[] {
    const char* const count = std::getenv("POOLFFT_EMULATED_DEVICES");
    auto* const made = new std::vector<Device>(count != nullptr ? std::strtoul(count, nullptr, 10) : 1);
    for (Device& device : *made) device.number = static_cast<int>(&device - made->data());
    return made;
  }();
  return all;
}

Device& device_numbered(int number) {
  require(!devices().empty(), cudaErrorNoDevice);
  require(number >= 0 && number < std::ssize(devices()), cudaErrorInvalidDevice);
  return devices()[number];
}

std::vector<Device*>& context_stack() {
  // Static objects of the host's call CUDA after the main thread's own objects have gone.
  thread_local auto& stack = *new std::vector<Device*>;
  return stack;
}

Device& current_device() {
  if (context_stack().empty()) context_stack().push_back(&device_numbered(0));
  require_health(*context_stack().back());
  return *context_stack().back();
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

void crash(const char* cause) {
  std::fprintf(stderr, "CUDA emulator: %s\n", cause);
  std::abort();
}

}  // namespace poolfft::emulator
