// What is yet to happen on the ranks, in order of time.
#pragma once

#include <cstdint>
#include <limits>
#include <queue>
#include <tuple>
#include <vector>

#include "runtime/platform/clock.hpp"

namespace poolfft::simulator {

inline constexpr double never = std::numeric_limits<double>::infinity();

struct Occurrence {
  enum class Kind { alarm, poll_ends, task_ends };
  double time = 0;
  Kind kind = Kind::alarm;
  int rank = 0;
  /// Or, where the arrays lie on a GPU, the number of what was queued there.
  int worker = 0;
};

/// Events of one time keep their order, so that simulations repeat exactly.
class Agenda {
 public:
  void add(const Occurrence& event) { entries_.push({event, serial_++}); }
  [[nodiscard]] double next_time() const { return entries_.empty() ? never : entries_.top().event.time; }
  Occurrence take() {
    const Occurrence event = entries_.top().event;
    entries_.pop();
    return event;
  }

 private:
  struct Entry {
    Occurrence event;
    std::uint64_t serial = 0;
    bool operator<(const Entry& other) const {
      return std::tie(event.time, serial) > std::tie(other.event.time, other.serial);
    }
  };
  std::priority_queue<Entry> entries_;
  std::uint64_t serial_ = 0;
};

/// It is set to a thread's time before that thread meets the injector or the trace.
class SimulatedClock final : public runtime::Clock {
 public:
  void set(double time) { time_ = time; }
  [[nodiscard]] double time() const override { return time_; }
  void sleep_until(double end) override { time_ = std::max(time_, end); }

 private:
  double time_ = 0;
};

}  // namespace poolfft::simulator
