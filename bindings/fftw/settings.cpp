#include "fftw/settings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <tuple>

#include "fftw/launch.hpp"

namespace poolfft::fftw {
namespace {

Settings read_settings() {
  Settings read{.rank = launcher_rank()};
  bool is_valid = true;
  const auto choice = [&](const char* name, std::initializer_list<std::string_view> values) -> int {
    const char* const given = std::getenv(name);
    if (given == nullptr || *given == '\0') return 0;
    if (const auto* found = std::ranges::find(values, given); found != values.end())
      return static_cast<int>(found - values.begin());
    std::string names;
    for (const std::string_view value : values) names.append(names.empty() ? "" : ", ").append(value);
    if (read.rank == 0)
      warn(std::string{name} + " is '" + given + "': it must be one of " + names + "; FFTW runs all plans");
    is_valid = false;
    return 0;
  };
  const auto is_on = [&](const char* name) {
    return choice(name, {"0", "1", "off", "on", "false", "true"}) % 2 == 1;
  };
  read.share = static_cast<Share>(choice(plans_variable, {"faster", "all", "none"}));
  read.reports = is_on(report_variable);
  read.checks = is_on(check_variable);
  if (!is_valid) read.share = Share::none;
  // The library checks this one.
  if (const char* const workers = std::getenv("POOLFFT_WORKERS"); workers != nullptr && *workers != '\0')
    read.workers = std::atoi(workers) > 0 ? std::atoi(workers) : -1;
  return read;
}

}  // namespace

const Settings& settings() {
  static const Settings read = read_settings();
  return read;
}

void warn(const std::string& message) { std::fprintf(stderr, "poolfft: %s\n", message.c_str()); }

void tell_launching_command() {
  const char* const path = std::getenv(mark_variable);
  if (path == nullptr) return;
  // The command may have ended, and its process number may be another's by now.
  std::array<char, 64> target{};
  if (readlink(path, target.data(), target.size() - 1) < 0 ||
      !std::string_view{target.data()}.starts_with(std::string{"/memfd:"} + mark_name)) {
    return;
  }
  const int file = open(path, O_WRONLY | O_CLOEXEC);
  if (file < 0) return;
  std::ignore = write(file, "1", 1);
  close(file);
}

}  // namespace poolfft::fftw
