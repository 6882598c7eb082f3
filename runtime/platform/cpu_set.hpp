// Sets of CPUs, and the affinity of threads.
#pragma once

#include <sched.h>

#include <array>
#include <span>

namespace poolfft::runtime {

/// Holds as many CPUs as Linux can have. A plain cpu_set_t stops at 1,024, and larger machines refuse it.
class CpuSet {
 public:
  CpuSet() = default;
  explicit CpuSet(std::span<const int> cpus) {
    for (const int cpu : cpus) add(cpu);
  }
  static CpuSet of_this_thread() {
    CpuSet set;
    sched_getaffinity(0, sizeof bits_, set.bits_.data());
    return set;
  }

  void add(int cpu) { CPU_SET_S(cpu, sizeof bits_, bits_.data()); }
  void add(const CpuSet& other) { CPU_OR_S(sizeof bits_, bits_.data(), bits_.data(), other.bits_.data()); }
  [[nodiscard]] bool contains(int cpu) const { return CPU_ISSET_S(cpu, sizeof bits_, bits_.data()) != 0; }
  void bind_this_thread() const { sched_setaffinity(0, sizeof bits_, bits_.data()); }

 private:
  std::array<cpu_set_t, 8> bits_{};
};

/// Binds the calling thread for its lifetime, and leaves it as it was found.
class ScopedAffinity {
 public:
  explicit ScopedAffinity(const CpuSet& cpus) { cpus.bind_this_thread(); }
  ScopedAffinity(const ScopedAffinity&) = delete;
  ScopedAffinity& operator=(const ScopedAffinity&) = delete;
  ~ScopedAffinity() { before_.bind_this_thread(); }

 private:
  CpuSet before_ = CpuSet::of_this_thread();
};

}  // namespace poolfft::runtime
