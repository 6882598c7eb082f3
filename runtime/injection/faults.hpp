// The faults that a user can ask for, and their syntax.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::runtime {

struct Fault {
  enum class Kind { slow, noise, stall, link, fail_task, lose_worker, kill };
  Kind kind = Kind::slow;
  std::string text;  ///< As it was given.

  // Where and when. What is not set is not restricted.
  std::optional<int> rank;
  std::optional<int> node;
  std::optional<int> worker;
  std::optional<std::string> device;  ///< A kind, or a number among the rank's devices.
  std::optional<Index> call;          ///< From 1.
  double from = 0;                    ///< In seconds since the runtime started.
  double until = std::numeric_limits<double>::infinity();
  Index after = 0;  ///< Tasks that the target starts unharmed.

  double factor = 1;
  double rate = 0;
  std::uint64_t seed = 0;
  double duration = 0;
  double bandwidth = std::numeric_limits<double>::infinity();  ///< In bytes a second.
  double latency = 0;
};

/// Faults joined with ';', each as "slow:rank=1,factor=4". Throws an Error that lists the valid forms.
std::vector<Fault> parse_faults(const std::string& text, int ranks);

/// Throws the same for a fault whose target does not exist.
[[noreturn]] void refuse_fault(const std::string& cause);

/// Seconds, from "1.5", "500ms" or "200us".
std::optional<double> parse_duration(const std::string& text);
/// From "4096", "100MB" or "64MiB".
std::optional<double> parse_bytes(const std::string& text);

}  // namespace poolfft::runtime
