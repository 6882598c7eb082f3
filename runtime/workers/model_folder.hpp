// Where a StarPU that poolfft starts keeps its measurements.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/platform/process.hpp"

namespace poolfft::runtime {

/// StarPU aborts unless it can write them as it starts and as it ends, and ranks that share a folder can
/// collide. So each process has a temporary one. It does not exist in between, so that a kill leaves nothing.
class ModelFolder {
 public:
  /// Creates it, with room for a few files of that size. Throws Error.
  explicit ModelFolder(std::size_t file_bytes);
  ModelFolder(const ModelFolder&) = delete;
  ModelFolder& operator=(const ModelFolder&) = delete;
  ~ModelFolder() { remove(); }

  /// Leads through a descriptor, and so stays the same when the folder is made anew.
  [[nodiscard]] std::string path() const;
  void remove();
  /// With the folders that it had, but no files. False where no place has room.
  [[nodiscard]] bool create();

 private:
  std::size_t file_bytes_;
  Origin origin_;
  Descriptor descriptor_;
  std::string real_path_;
  std::vector<std::filesystem::path> subfolders_;
};

}  // namespace poolfft::runtime
