// A process that was given three CPUs of a machine with 1,200, which hwloc is told to imagine.
#include <sched.h>

#include <cerrno>

#include <poolfft/poolfft.hpp>

// As the kernel of such a machine answers.
extern "C" POOLFFT_API int sched_getaffinity(pid_t, std::size_t cpusetsize, cpu_set_t* cpuset) noexcept {
  if (cpusetsize * 8 < 1200) {
    errno = EINVAL;
    return -1;
  }
  CPU_ZERO_S(cpusetsize, cpuset);
  for (const int cpu : {1100, 1101, 1102}) CPU_SET_S(cpu, cpusetsize, cpuset);
  return 0;
}

int main() {
  return poolfft::Runtime{{.workers = 3}}.info().worker_cpus == std::vector{1100, 1101, 1102} ? 0 : 1;
}
