// The time that faults and traces go by.
#pragma once

#include <thread>

#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {

/// As it stands it is this machine's. A simulation has its own, on which sleeping only moves the hands.
class Clock {
 public:
  static Clock& real() {
    // Traces are written while the process exits.
    static Clock& clock = *new Clock;
    return clock;
  }

  virtual ~Clock() = default;
  [[nodiscard]] virtual double time() const { return now(); }
  virtual void sleep_until(double end) {
    if (const double left = end - now(); left > 0)
      std::this_thread::sleep_for(std::chrono::duration<double>(left));
  }
};

}  // namespace poolfft::runtime
