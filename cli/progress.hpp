#pragma once

#include <functional>
#include <optional>
#include <string>

#include "bench/harness/stopwatch.hpp"

namespace poolfft::cli {

/// Takes the share of some work that is done, from 0 to 1.
using ReportProgress = std::function<void(double)>;

/// One line on standard error that rewrites itself, and is gone when the work is.
class Progress {
 public:
  /// Unless `wanted` decides, it shows only on a terminal, and only once the run has become long.
  explicit Progress(std::optional<bool> wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// The callback for the next part of the work. It must not outlive this object.
  [[nodiscard]] ReportProgress phase(const std::string& activity);
  /// Shows `text` at once, for work that cannot tell how far it is.
  void show(const std::string& text);
  /// Makes room for other output.
  void clear();

 private:
  bool enabled_;
  double quiet_seconds_;
  bench::Stopwatch stopwatch_;
  std::string shown_;
};

}  // namespace poolfft::cli
