// The thread that is a runtime's worker 0 while the caller cannot be.
#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "runtime/workers/lease.hpp"

namespace poolfft::runtime {

/// It is not one of StarPU's, since those may be busy with the host's tasks or another runtime's.
class HelperThread {
 public:
  /// Throws Error.
  explicit HelperThread(const CpuSet& cpus);
  HelperThread(const HelperThread&) = delete;
  HelperThread& operator=(const HelperThread&) = delete;
  ~HelperThread();

  [[nodiscard]] bool is_inherited() const { return origin_.is_inherited(); }
  void attach(Lease& lease);
  /// Returns once the thread does not touch the lease.
  void detach(Lease& lease);

 private:
  void serve(const CpuSet& cpus);

  Origin origin_;
  EventCount events_;
  std::mutex mutex_;
  std::vector<Lease*> leases_;
  std::atomic<Lease*> working_for_{nullptr};
  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

}  // namespace poolfft::runtime
