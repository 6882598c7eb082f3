#pragma once

#include <string>

namespace poolfft::cli {

/// Removes a path when it is destroyed, or when a signal ends the process. Only one may live at a time.
class TemporaryName {
 public:
  explicit TemporaryName(std::string path);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  /// Removes the path of the one that lives, for a process that is about to end without destructors.
  static void remove_now();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace poolfft::cli
