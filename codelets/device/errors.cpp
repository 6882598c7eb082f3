#include "codelets/device/errors.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "codelets/device/device.hpp"

namespace poolfft::codelets {
namespace {

thread_local std::array<char, 200> last_error_text;

}  // namespace

int device::errno_of(const std::exception& error) noexcept {
  std::snprintf(last_error_text.data(), last_error_text.size(), "%s", error.what());
  if (const auto* const known = dynamic_cast<const std::system_error*>(&error)) return known->code().value();
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? ENOMEM : EIO;
}

std::string take_device_error() {
  std::string text = last_error_text.data();
  last_error_text[0] = '\0';
  return text;
}

}  // namespace poolfft::codelets
