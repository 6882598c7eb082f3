// Turns a back end's exceptions into the errnos of the device interface.
#pragma once

#include <concepts>
#include <exception>

namespace poolfft::codelets::device {

/// Keeps its text for `take_device_error`.
int errno_of(const std::exception& error) noexcept;

template <std::invocable Action>
int errno_of(Action action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::exception& error) {
    return errno_of(error);
  }
}

}  // namespace poolfft::codelets::device
