#include "runtime/memory/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <string>

namespace poolfft::runtime {

// Unlike a file in /dev/shm, this is bound by no mount's size.
SharedFile::SharedFile(Index bytes)
    : file_(file_may_have(bytes) ? memfd_create("poolfft", MFD_CLOEXEC) : -1) {
  struct stat status {};
  if (file_.number() >= 0 && ftruncate(file_.number(), bytes) == 0 && fstat(file_.number(), &status) == 0)
    offer_ = {getpid(), file_.number(), bytes, status.st_dev, status.st_ino};
}

Mapping SharedFile::Offer::map() const {
  const std::string path = "/proc/" + std::to_string(process) + "/fd/" + std::to_string(descriptor);
  // Across PID namespaces, the same numbers could name any other file.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_dev != device || status.st_ino != inode) return {};
  const Descriptor file{open(path.c_str(), O_RDWR | O_CLOEXEC)};
  return file.number() < 0 ? Mapping{} : Mapping::of_file(file.number(), bytes);
}

}  // namespace poolfft::runtime
