#include "runtime/observation/json_list.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <string_view>
#include <system_error>
#include <utility>

#include "runtime/platform/file_error.hpp"

namespace poolfft::runtime {
namespace {

constexpr std::string_view closing = "\n]}\n";

std::mutex files_mutex;

/// Keeps other processes out. Where the file system has no locks, one writer still works.
class FileLock {
 public:
  explicit FileLock(int descriptor) : descriptor_(descriptor) { flock(descriptor, LOCK_EX); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { flock(descriptor_, LOCK_UN); }

 private:
  int descriptor_;
};

/// Returns 0 or an errno.
int write_ending(int descriptor, off_t offset, const std::string& text) {
  const std::string ending = text + std::string{closing};
  errno = ENOSPC;  // What a short write means.
  const bool written =
      pwrite(descriptor, ending.data(), ending.size(), offset) == static_cast<ssize_t>(ending.size()) &&
      ftruncate(descriptor, offset + static_cast<off_t>(ending.size())) == 0;
  return written ? 0 : errno;
}

/// Each process that adds to the file holds a read lock on its first byte until it exits.
bool join_writers(int descriptor) {
  struct flock mark {};
  mark.l_type = F_WRLCK;
  mark.l_len = 1;
  const bool others_write = fcntl(descriptor, F_OFD_GETLK, &mark) == 0 && mark.l_type != F_UNLCK;
  mark = {};
  mark.l_type = F_RDLCK;
  mark.l_len = 1;
  fcntl(descriptor, F_OFD_SETLK, &mark);
  return others_write;
}

std::string opening_of(const ListFormat& format, bool is_simulated) {
  return R"({"format": "poolfft-)" + std::string{format.content} + R"(", "version": )" +
         std::to_string(format.version) + (is_simulated ? R"(, "simulated": true, )" : ", ") +
         std::string{format.opening};
}

bool starts_with(int descriptor, const std::string& text) {
  std::string start(text.size(), '\0');
  return pread(descriptor, start.data(), start.size(), 0) >= 0 && start == text;
}

}  // namespace

void JsonList::refuse(ErrorKind kind, int error) const {
  refuse(kind, std::generic_category().message(error));
}

void JsonList::refuse(ErrorKind kind, const std::string& cause) const {
  throw Error(kind, "cannot write the " + content_ + " to " + path_ + ": " + cause);
}

JsonList::JsonList(std::string path, const ListFormat& format, bool is_simulated)
    : path_(std::move(path)),
      opening_(opening_of(format, is_simulated)),
      content_(format.content),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  struct stat status {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) refuse(kind_of_file_error(errno), errno);
  const std::lock_guard lock{files_mutex};
  static auto& open_files = *new std::map<std::pair<dev_t, ino_t>, int>;
  const auto [entry, is_new] = open_files.try_emplace({status.st_dev, status.st_ino}, descriptor_);
  if (!is_new) close(std::exchange(descriptor_, entry->second));

  const FileLock alone{descriptor_};
  const bool is_started = (!is_new || join_writers(descriptor_)) && lseek(descriptor_, 0, SEEK_END) > 0;
  if (is_started && !starts_with(descriptor_, opening_))
    refuse(ErrorKind::setting, "it is being written in another format or version");
  if (const int error = is_started ? 0 : write_ending(descriptor_, 0, opening_)) {
    refuse(kind_of_file_error(error), error);
  }
}

void JsonList::append(const std::string& items) const {
  const std::lock_guard lock{files_mutex};
  const FileLock alone{descriptor_};
  const off_t end = lseek(descriptor_, 0, SEEK_END) - static_cast<off_t>(closing.size());
  const bool is_first = end <= static_cast<off_t>(opening_.size());
  if (const int error = write_ending(descriptor_, end, (is_first ? "\n" : ",\n") + items)) {
    write_ending(descriptor_, end, "");
    refuse(ErrorKind::failure, error);
  }
}

}  // namespace poolfft::runtime
