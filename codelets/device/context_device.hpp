// The device interface, on any back end.
#pragma once

#include <memory>

#include "codelets/device/device_context.hpp"

namespace poolfft::codelets::device {

/// The context must outlive the device, and all that the device hands out.
std::shared_ptr<Device> make_device(DeviceContext& context, Index memory_limit);

}  // namespace poolfft::codelets::device
