// Which cores the workers take under a launcher's binding. The launch must suit the test that the filter
// names.
#include <gtest/gtest.h>
#include <sched.h>

#include <set>
#include <sstream>

#include <poolfft/poolfft.hpp>

#include "support/ranks.hpp"

namespace poolfft {
namespace {

/// The CPUs of this rank's workers, which must be among those that it was given, and no other rank's.
std::vector<int> checked_worker_cpus() {
  cpu_set_t given;
  EXPECT_EQ(sched_getaffinity(0, sizeof given, &given), 0);
  std::vector<int> cpus = Runtime{MPI_COMM_WORLD}.info().worker_cpus;
  std::string own;
  for (const int cpu : cpus) {
    EXPECT_TRUE(CPU_ISSET(cpu, &given)) << "CPU " << cpu << " was not given to this rank";
    own += std::to_string(cpu) + " ";
  }
  std::set<int> taken;
  for (const std::string& text : gather_texts(own, MPI_COMM_WORLD)) {
    std::istringstream words{text};
    for (int cpu = 0; words >> cpu;) EXPECT_TRUE(taken.insert(cpu).second) << "two workers on CPU " << cpu;
  }
  return cpus;
}

TEST(LauncherBinding, OneCoreARank) { EXPECT_EQ(checked_worker_cpus().size(), 1U); }

TEST(LauncherBinding, TwoCoresARank) { EXPECT_EQ(checked_worker_cpus().size(), 2U); }

TEST(LauncherBinding, Unbound) { EXPECT_FALSE(checked_worker_cpus().empty()); }

}  // namespace
}  // namespace poolfft
