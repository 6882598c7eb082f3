#include "runtime/platform/liveness.hpp"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace poolfft::runtime {
namespace {

bool has_process_handles() {
#ifdef SYS_pidfd_open
  return close(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0))) == 0;
#else
  return false;
#endif
}

TEST(Liveness, AProcessHasExitedBeforeItsParentReapsIt) {
  EXPECT_FALSE(has_exited(getpid()));
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) _exit(0);
  siginfo_t ending{};
  ASSERT_EQ(waitid(P_PID, child, &ending, WEXITED | WNOWAIT), 0);
  EXPECT_EQ(has_exited(child), has_process_handles());
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  EXPECT_TRUE(has_exited(child));
}

}  // namespace
}  // namespace poolfft::runtime
