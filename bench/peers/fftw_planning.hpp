// What the FFTW peers share: threads and wisdom.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/harness/thread_pool.hpp"

namespace poolfft::bench {

/// While one lives, FFTW's new plans use as many threads as `thread_pool` has, or one. It leaves the planner
/// with one thread and no wisdom, so that a peer's planning helps nobody else. The pool must outlive the
/// plans.
template <class Real>
class FftwPlanner {
 public:
  explicit FftwPlanner(ThreadPool& thread_pool, bool is_serial = false);
  FftwPlanner(const FftwPlanner&) = delete;
  FftwPlanner& operator=(const FftwPlanner&) = delete;
  ~FftwPlanner();

  [[nodiscard]] int threads() const { return threads_; }
  /// An FFTW before 3.3.9 starts its own threads, which must not inherit the affinity of a pinned caller.
  [[nodiscard]] bool uses_thread_pool() const { return engagement_.has_value(); }

 private:
  int threads_ = 1;
  std::optional<ThreadPool::Engagement> engagement_;
};

/// A file of FFTW's wisdom. FFTW keeps separate wisdom for each precision, with and without MPI, so the file
/// has a section for each. An empty path means no file.
template <class Real>
class FftwWisdomFile {
 public:
  /// Gives FFTW the section that it accepts. A missing file is an empty one.
  explicit FftwWisdomFile(std::string path);
  /// Replaces that section with what FFTW knows now.
  void save() const;

 private:
  std::string path_;
  std::vector<std::string> other_sections_;
};

}  // namespace poolfft::bench
