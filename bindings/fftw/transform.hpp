// poolfft's side of one of the host's plans.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "fftw/problem.hpp"

namespace poolfft::fftw {

class Transform {
 public:
  /// Of this process.
  struct Arrays {
    Layout input;
    Layout output;
    /// What FFTW may use of each, where that is more than the values.
    Index room_bytes = 0;
  };

  virtual ~Transform() = default;

  /// False leaves the call to FFTW, with the input intact. Any number of threads may call at once. Throws
  /// where the input is lost.
  [[nodiscard]] virtual bool execute(void* input, void* output) = 0;

  [[nodiscard]] virtual const Arrays& arrays() const = 0;
  [[nodiscard]] virtual int workers() const = 0;
  /// Over the ranks that share the transform.
  [[nodiscard]] virtual std::array<double, 2> sum(const std::array<double, 2>& values) const {
    return values;
  }
};

/// Who runs a plan, and why.
struct Choice {
  /// Null for FFTW.
  std::shared_ptr<Transform> transform;
  std::string reason;
};

}  // namespace poolfft::fftw
