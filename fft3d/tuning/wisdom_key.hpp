// What a tuned choice holds for, in words that people can read.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fft3d/planning/choice.hpp"
#include "fft3d/planning/specification.hpp"
#include "fft3d/settings/settings.hpp"

namespace poolfft::detail {

struct WisdomKey {
  std::string problem;
  std::string machine;
  std::string layout;
  /// The parts that the user has settled, as "fusion=2 block=16", or "nothing".
  std::string given;

  [[nodiscard]] bool settles(Knob knob) const { return given.find(name_of(knob) + "=") != std::string::npos; }
  bool operator==(const WisdomKey&) const = default;
};

inline constexpr const char* nothing_given = "nothing";

struct Site {
  tasks::NodeMap nodes;
  int workers = 1;
  std::string machine;
};

/// Of this process.
std::string machine_text(const std::string& simd_target, const std::vector<std::string>& devices);

/// Collective.
Site site_of(runtime::Context& context);

/// For specifications that have been checked.
WisdomKey wisdom_key(std::span<const Specification> ranks, const Settings& settings, const Site& site);

}  // namespace poolfft::detail
