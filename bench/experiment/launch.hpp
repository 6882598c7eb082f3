// One launch of one case.
#pragma once

#include <optional>
#include <string>

#include "bench/experiment/design.hpp"
#include "bench/experiment/records.hpp"

namespace poolfft::experiment {

/// The round that is traced, for the timelines. Those that are timed follow it.
inline constexpr int traced_round = 0;

struct Site {
  /// The poolfft that runs trials.
  std::string program;
  /// For logs and traces. All ranks must see it.
  std::string folder;
};

/// Equal for cases whose launches do the same, whatever their labels.
std::string key_of(const Design& design, const Case& subject);

/// Gives nothing if it was interrupted. Throws if the trial or program never started, or refused its
/// settings.
std::optional<Entry> launch(const Design& design, const Case& subject, int round, const Site& site);

}  // namespace poolfft::experiment
