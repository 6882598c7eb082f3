// A process that is short of something gets a result or an error, and is never aborted.
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>

#include "silent_process.hpp"
#include "trial.hpp"

namespace poolfft {
namespace {

/// Sets the soft limit.
void limit(__rlimit_resource resource, rlim_t value) {
  rlimit limits{};
  getrlimit(resource, &limits);
  limits.rlim_cur = std::min(value, limits.rlim_max);
  setrlimit(resource, &limits);
}

/// Raises the limit in steps. The first step must be refused, and some later one must work.
bool is_refused_until_it_works(__rlimit_resource resource, rlim_t first, rlim_t step,
                               const std::string& lack) {
  for (rlim_t value = first; value < first + 400 * step; value += step) {
    limit(resource, value);
    std::optional<TestJob> job;
    const std::optional<Error> error = error_of([&] { job.emplace(RuntimeOptions{.workers = 4}); });
    limit(resource, RLIM_INFINITY);
    if (!error) return value > first && is_right(*job, busy_trial);
    EXPECT_EQ(error->kind(), ErrorKind::unavailable);
    EXPECT_TRUE(value > first || std::string{error->what()}.find(lack) != std::string::npos) << error->what();
  }
  return false;
}

TEST(Limits, OfFileSizes) {
  expect_silent_success([] { return is_refused_until_it_works(RLIMIT_FSIZE, 0, 8 << 10, "file"); });
}

#ifndef POOLFFT_SANITIZED  // The sanitizers need files and address space of their own.
TEST(Limits, OfOpenFiles) {
  expect_silent_success([] {
    const Runtime reads_the_topology{{.workers = 1}};
    return is_refused_until_it_works(RLIMIT_NOFILE, 4, 1, "open files");
  });
}

TEST(Limits, OfAddressSpace) {
  expect_silent_success([] {
    const Runtime reads_the_topology{{.workers = 1}};
    rlim_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages;
    return is_refused_until_it_works(RLIMIT_AS, pages * getpagesize() + (2 << 20), 1 << 20, "memory");
  });
}
#endif

TEST(Limits, OfRoomInTheTemporaryFolder) {
  const std::string folder = testing::TempDir() + "poolfft-full";
  std::filesystem::create_directories(folder);
  if (std::system(("unshare --mount mount -t tmpfs none " + folder + " 2>/dev/null").c_str()) != 0)
    GTEST_SKIP() << "this needs a mount namespace";
  expect_silent_success([&] {
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("none", folder.c_str(), "tmpfs", 0, "size=4k") != 0)
      return false;
    setenv("TMPDIR", folder.c_str(), 1);
    return is_right(TestJob{{.workers = 2, .policy = "dmda"}}, busy_trial) &&
           std::filesystem::is_empty(folder);
  });
  std::filesystem::remove(folder);
}

TEST(Limits, NoFileOutlivesTheStart) {
  expect_silent_success([] {
    const std::string folder = testing::TempDir() + "poolfft-empty-" + std::to_string(getpid());
    std::filesystem::create_directories(folder);
    setenv("TMPDIR", folder.c_str(), 1);
    std::optional<TestJob> job{RuntimeOptions{.workers = 2, .policy = "dmda"}};
    const bool is_empty = is_right(*job, busy_trial) && std::filesystem::is_empty(folder);
    job.reset();
    return std::filesystem::remove(folder) && is_empty;
  });
}

}  // namespace
}  // namespace poolfft
