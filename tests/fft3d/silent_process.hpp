#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <functional>

namespace poolfft {

/// Runs the action in a new process, which must succeed, print nothing, and not hang.
inline void expect_silent_success(const std::function<bool()>& action) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_action = [&] {
    std::fflush(stdout);  // GoogleTest's own greeting.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    alarm(60);
    std::exit(action() && !testing::Test::HasFailure() ? 0 : 1);
  };
  EXPECT_EXIT(run_action(), testing::ExitedWithCode(0), testing::Eq(std::string{}));
}

}  // namespace poolfft
