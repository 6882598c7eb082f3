// Claims that are in a device's hands. A worker adds them, and the progress loop takes them out.
#pragma once

#include <list>
#include <mutex>

#include "runtime/execution/executor.hpp"

namespace poolfft::runtime {

class StartedTasks {
 public:
  struct Entry {
    scheduler::Claim claim;
    double start = 0;
    /// One without a completion has ended already.
    Executor::Outcome outcome;
  };

  /// The device has a task to run and another to follow it. More would only keep them from other devices.
  static constexpr int enough = 2;

  void add(Entry entry);
  [[nodiscard]] bool has_enough() const;
  /// Those that have ended, with their errors.
  [[nodiscard]] std::list<Entry> take_ended();
  /// Waits for all, and forgets them.
  void abandon();

 private:
  mutable std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace poolfft::runtime
