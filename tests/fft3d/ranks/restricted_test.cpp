// Systems that forbid the fast paths, as containers do. A filter lasts until its process ends, so each of
// these tests has a launch of its own.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>

#include "../separable.hpp"
#include "routes.hpp"

namespace poolfft {
namespace {

// Makes a system call fail in this thread and in those that it starts. With `flag`, only where its fourth
// argument has that.
void forbid(unsigned system_call, unsigned flag = 0) {
  std::array<sock_filter, 7> filter{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 4),
       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[3])),
       BPF_STMT(BPF_ALU | BPF_AND | BPF_K, flag), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, flag, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{filter.size(), filter.data()};
  EXPECT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  EXPECT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

void expect_right_results() {
  const TestJob job{MPI_COMM_WORLD};
  const Index3 shape{64, 64, 64};
  const Plan<Complex> plan{job.runtime, shape};
  for (const Arrays arrays : {Arrays::host, Arrays::library}) {
    EXPECT_TRUE(SeparableField{shape}.is_transformed(job, plan, arrays));
    EXPECT_TRUE(
        is_right_every_way(job, {.shape = {12, 10, 14}, .type = ElementType::float64, .arrays = arrays}));
  }
}

// First on one rank only, since the others then have to learn of it.
void expect_right_results_without(unsigned system_call) {
  SCOPED_TRACE(testing::Message() << "system call " << system_call);
  if (world_rank() == 1) forbid(system_call);
  expect_right_results();
  forbid(system_call);
  expect_right_results();
}

TEST(Restricted, NoAccessToOtherProcesses) {
  expect_right_results_without(SYS_process_vm_writev);
  expect_right_results_without(SYS_process_vm_readv);
}

TEST(Restricted, NoAnonymousFiles) { expect_right_results_without(SYS_memfd_create); }

TEST(Restricted, NoMemoryAfterPlanning) {
  const TestJob job{MPI_COMM_WORLD, {.transport = "messages"}};
  const Index3 shape{64, 64, 64};
  const Plan<Complex> plan{job.runtime, shape};
  // MPI's own memory has no such flag.
  if (world_rank() == 1) forbid(SYS_mmap, MAP_NORESERVE);
  EXPECT_TRUE(SeparableField{shape}.is_transformed(job, plan, Arrays::host));
}

// Run by with_private_shm.sh.
TEST(Restricted, TinyDevShm) {
  expect_right_results();
  forbid(SYS_memfd_create);
  expect_right_results();
}

}  // namespace
}  // namespace poolfft
