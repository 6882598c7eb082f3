// The devices of this process.
#include <map>
#include <mutex>
#include <utility>

#include <poolfft/error.hpp>

#include "codelets/cuda/driver.hpp"
#include "codelets/device/allocations.hpp"
#include "codelets/device/context_device.hpp"
#include "codelets/device/modules.hpp"
#include "codelets/device/signal_guard.hpp"

namespace poolfft::codelets {
namespace {

struct Listing {
  device::Platform* platform = nullptr;
  std::vector<DeviceDescription> devices;
  std::string why_none;
};

struct OpenContext {
  std::unique_ptr<device::DeviceContext> context;
  /// Serves pointers that the host allocated, so that they come under the latest memory limit.
  std::weak_ptr<Device> last_opened;
  /// Serves them where no other is open.
  std::shared_ptr<Device> fallback;
};

class Registry {
 public:
  /// Never destroyed: plans are kept for the process, and drivers shut down in no known order.
  static Registry& instance() {
    static Registry& registry = *new Registry;
    return registry;
  }

  const Listing& listing(DeviceKind kind) {
    const std::lock_guard lock{mutex_};
    const auto [entry, is_new] = listings_.try_emplace(kind);
    Listing& found = entry->second;
    if (!is_new) return found;
    const device::SignalGuard signals;
    try {
      found.platform = &device::load_platform(kind);
      found.devices = found.platform->list();
    } catch (const std::runtime_error& error) {
      found.why_none = error.what();
    }
    return found;
  }

  std::shared_ptr<Device> open(DeviceKind kind, int number, Index memory_limit) {
    return with_context(kind, number, [&](OpenContext& open) {
      std::shared_ptr<Device> opened = make_device(*open.context, memory_limit);
      open.last_opened = opened;
      return opened;
    });
  }

  std::shared_ptr<Device> any(DeviceKind kind, int number) {
    return with_context(kind, number, [](OpenContext& open) {
      if (std::shared_ptr<Device> opened = open.last_opened.lock()) return opened;
      if (open.fallback == nullptr) open.fallback = make_device(*open.context, 0);
      return open.fallback;
    });
  }

 private:
  /// Calls `action` under the lock, with the device's context open. Its failures name the device.
  template <class Action>
  std::shared_ptr<Device> with_context(DeviceKind kind, int number, Action action) {
    const Listing& known = listing(kind);
    const std::lock_guard lock{mutex_};
    try {
      if (number < 0 || number >= std::ssize(known.devices)) {
        throw std::runtime_error(known.devices.empty() ? known.why_none : "there is no such device");
      }
      OpenContext& open = contexts_[{kind, number}];
      if (open.context != nullptr && open.context->backend().is_lost())
        lost_.push_back(std::exchange(open, {}));
      if (open.context == nullptr) {
        const device::SignalGuard signals;
        open.context =
            std::make_unique<device::DeviceContext>(known.devices[number], known.platform->open(number));
      }
      return action(open);
    } catch (const std::runtime_error& error) {
      throw Error(ErrorKind::unavailable, std::string{"cannot use "} +
                                              (kind == DeviceKind::cuda ? "cuda" : "opencl") + " device " +
                                              std::to_string(number) + ": " + error.what());
    }
  }

  std::mutex mutex_;
  std::map<DeviceKind, Listing> listings_;
  std::map<std::pair<DeviceKind, int>, OpenContext> contexts_;
  /// Those that the host has reset. Older plans still point to them.
  std::vector<OpenContext> lost_;
};

}  // namespace

std::vector<DeviceDescription> list_devices(DeviceKind kind) {
  return Registry::instance().listing(kind).devices;
}

std::string why_no_devices(DeviceKind kind) { return Registry::instance().listing(kind).why_none; }

std::shared_ptr<Device> open_device(const DeviceDescription& description, Index memory_limit) {
  return Registry::instance().open(description.kind, description.number, memory_limit);
}

std::shared_ptr<Device> device_holding(const void* pointer) {
  if (std::shared_ptr<Device> owner = device::allocator_of(pointer)) return owner;
  const cuda::PointerFacts facts = cuda::facts_about(pointer);
  if (facts.memory != cuda::Memory::device) return nullptr;
  return Registry::instance().any(DeviceKind::cuda, facts.device);
}

bool is_managed(const void* pointer) { return cuda::allocation_holding(pointer).is_managed != 0; }

}  // namespace poolfft::codelets
