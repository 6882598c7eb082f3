#include "runtime/workers/model_folder.hpp"

#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include <poolfft/error.hpp>

namespace poolfft::runtime {
namespace {

namespace fs = std::filesystem;

/// A full file system may still take empty folders and files.
bool has_room(const fs::path& folder, std::size_t file_bytes) {
  constexpr int files = 8;
  const std::string content(file_bytes, '\n');
  bool fits = true;
  for (int file = 0; file < files; ++file)
    fits = fits && (std::ofstream{folder / std::to_string(file)} << content).flush();
  for (int file = 0; file < files; ++file) unlink((folder / std::to_string(file)).c_str());
  return fits;
}

}  // namespace

ModelFolder::ModelFolder(std::size_t file_bytes) : file_bytes_(file_bytes) {
  if (!create())
    throw Error(ErrorKind::unavailable,
                "StarPU needs room for a few files of " + std::to_string(file_bytes) +
                    " bytes to start: set TMPDIR to a writable folder, or raise ulimit -f");
}

std::string ModelFolder::path() const { return "/proc/self/fd/" + std::to_string(descriptor_.number()); }

bool ModelFolder::create() {
  if (!file_may_have(file_bytes_)) return false;
  const std::array<const char*, 5> parents{std::getenv("TMPDIR"), "/tmp", "/dev/shm", "/var/tmp", "."};
  for (const char* parent : parents) {
    std::error_code error;
    std::string name = parent != nullptr ? fs::absolute(parent, error) / "poolfft-XXXXXX" : "";
    if (mkdtemp(name.data()) == nullptr) continue;
    Descriptor opened{open(name.c_str(), O_DIRECTORY | O_CLOEXEC)};
    if (descriptor_.number() < 0) {
      descriptor_ = std::move(opened);
    } else {
      dup3(opened.number(), descriptor_.number(), O_CLOEXEC);
    }
    for (const fs::path& subfolder : subfolders_) fs::create_directories(name / subfolder, error);
    if (has_room(path(), file_bytes_)) {
      real_path_ = name;
      return true;
    }
    fs::remove_all(name, error);
  }
  return false;
}

void ModelFolder::remove() {
  if (real_path_.empty() || origin_.is_inherited()) return;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{real_path_, error}) {
    if (entry.is_directory()) subfolders_.push_back(entry.path().lexically_relative(real_path_));
  }
  fs::remove_all(std::exchange(real_path_, {}), error);
}

}  // namespace poolfft::runtime
