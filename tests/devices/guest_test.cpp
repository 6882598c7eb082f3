// What devices do to the process round them. Each test starts a process of its own, in which nothing is
// loaded.
#include <dlfcn.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "rig.hpp"
#include "runtime/platform/device_choice.hpp"
#include "support/scoped_variable.hpp"

namespace poolfft::codelets {
namespace {

bool is_loaded(const std::string& library) {
  std::ostringstream maps;
  maps << std::ifstream{"/proc/self/maps"}.rdbuf();
  return maps.str().find(library) != std::string::npos;
}

class DeviceGuestDeathTest : public testing::Test {
 protected:
  DeviceGuestDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  /// The new process runs the test from its start, and must not list devices on the way.
  static bool lacks_opencl() {
    return std::getenv("POOLFFT_TEST_CHILD") == nullptr && list_devices(DeviceKind::opencl).empty();
  }
};

/// Passes if `check` is true in a new process, which prints nothing.
#define EXPECT_TRUE_IN_SILENT_PROCESS(check)             \
  const ScopedVariable child{"POOLFFT_TEST_CHILD", "1"}; \
  EXPECT_EXIT(_exit((check) && !HasFailure() ? 0 : 1), testing::ExitedWithCode(0), "^$")

TEST_F(DeviceGuestDeathTest, WithoutAGpuAllLoadsNoBackEnd) {
  for (const char* node : {"/dev/nvidiactl", "/dev/kfd", "/dev/dri", "/dev/dxg"}) {
    if (std::filesystem::exists(node)) GTEST_SKIP() << "this machine may have a GPU";
  }
  const auto stays_light = [] {
    const int on_host = 0;
    return runtime::choose_devices({.all = true}, {0}, 0).empty() && device_holding(&on_host) == nullptr &&
           !is_loaded("libpoolfft-") && !is_loaded("libcufft") && !is_loaded("libpocl");
  };
  EXPECT_TRUE_IN_SILENT_PROCESS(stays_light());
}

TEST_F(DeviceGuestDeathTest, WithoutAnOpenclDriverTheListIsEmpty) {
  if (!is_compiled_in(DeviceKind::opencl)) GTEST_SKIP() << why_no_devices(DeviceKind::opencl);
  const ScopedVariable no_drivers{"OCL_ICD_VENDORS", "/nonexistent"};
  EXPECT_TRUE_IN_SILENT_PROCESS(list_devices(DeviceKind::opencl).empty() &&
                                why_no_devices(DeviceKind::opencl) == "no OpenCL driver is installed");
}

TEST_F(DeviceGuestDeathTest, OpenclLeavesSignalHandlersAlone) {
  if (lacks_opencl()) GTEST_SKIP() << "no opencl device: " << why_no_devices(DeviceKind::opencl);
  const auto handlers = [] {
    std::vector<sighandler_t> all;
    for (int number = 1; number < NSIG; ++number) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto keeps_handlers = [&] {
    std::signal(SIGINT, [](int) {});
    const auto before = handlers();
    expect_right(*open_device(list_devices(DeviceKind::opencl).front(), 0),
                 problem_of(tasks::Precision::float64, {2, 2, 12}, {2}, tasks::LineKind::forward));
    return handlers() == before;
  };
  EXPECT_TRUE_IN_SILENT_PROCESS(keeps_handlers());
}

TEST_F(DeviceGuestDeathTest, TheHostCannotTouchOpenclMemory) {
  if (lacks_opencl()) GTEST_SKIP() << "no opencl device: " << why_no_devices(DeviceKind::opencl);
  const std::shared_ptr<std::byte> memory =
      open_device(list_devices(DeviceKind::opencl).front(), 0)->allocate(8);
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(write(ends[1], memory.get(), 1), -1);
  EXPECT_EQ(errno, EFAULT);
  for (const int end : ends) close(end);
}

}  // namespace
}  // namespace poolfft::codelets
