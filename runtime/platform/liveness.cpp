#include "runtime/platform/liveness.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "runtime/platform/process.hpp"

namespace poolfft::runtime {

ino_t pid_namespace() {
  struct stat own {};
  stat("/proc/self/ns/pid", &own);
  return own.st_ino;
}

bool has_exited(pid_t process) {
#ifdef SYS_pidfd_open
  // This also tells of one that its launcher has yet to reap.
  if (const Descriptor handle{static_cast<int>(syscall(SYS_pidfd_open, process, 0))}; handle.number() >= 0) {
    pollfd end{handle.number(), POLLIN, 0};
    return poll(&end, 1, 0) > 0;
  }
#endif
  return kill(process, 0) != 0 && errno == ESRCH;
}

}  // namespace poolfft::runtime
