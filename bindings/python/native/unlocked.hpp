// The library may wait for a worker that waits for the GIL, so nothing enters the library while holding it.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <utility>

#include "gil.hpp"

namespace poolfft::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<GilReleased>;

/// A library object that Python owns, and that is destroyed without the GIL.
template <class T>
class Unlocked {
 public:
  explicit Unlocked(T value) : value_(std::move(value)) {}
  Unlocked(Unlocked&& other) noexcept : value_(std::exchange(other.value_, std::nullopt)) {}
  ~Unlocked() {
    if (!value_) return;
    const GilReleased released;
    value_.reset();
  }

  T& operator*() { return *value_; }  // NOLINT(bugprone-unchecked-optional-access)
  T* operator->() { return &**this; }

 private:
  std::optional<T> value_;
};

}  // namespace poolfft::python
