// The graphs that a plan needs for all the ways in which it can be called.
#pragma once

#include <array>
#include <vector>

#include <poolfft/tuning.hpp>

#include "fft3d/settings/settings.hpp"
#include "tasks/builder.hpp"

namespace poolfft::detail {

/// How the ranks reach each other.
enum class Spread { shared_memory, some_messages, messages };
Spread spread_of(int ranks, int nodes, bool needs_messages = false);

/// `choice` fills in what options and settings leave open.
tasks::Tuning tuning_for(const PlanOptions& options, const Settings& settings, int workers, Spread spread,
                         const PlanChoice& choice = {});
/// The same where the arrays lie on devices.
tasks::Tuning tuning_on_devices(const PlanOptions& options, const Settings& settings, int ranks);

tasks::Graph plan_graph(const tasks::Problem& problem, const tasks::Call& call, const tasks::Tuning& tuning);

/// For a call whose arrays start at one address on all ranks, or on none.
tasks::Aliasing aliasing_of(const tasks::Problem& problem, bool in_place, bool overwrite_input);

/// The storage of a call in place on `rank`, in elements of the input.
Index buffer_elements(const tasks::Problem& problem, int rank);

class GraphTable {
 public:
  /// The first this many graphs serve plain calls out of place.
  static constexpr std::size_t plain_graphs = 2;

  /// Appends the distinct graphs to `graphs`.
  GraphTable(const tasks::Problem& problem, const tasks::Tuning& tuning, std::vector<tasks::Graph>& graphs);

  [[nodiscard]] std::size_t graph_for(const tasks::Call& call) const {
    return graphs_[static_cast<std::size_t>(call.aliasing)][call.backward ? 1 : 0];
  }

 private:
  std::array<std::array<std::size_t, 2>, 3> graphs_{};
};

}  // namespace poolfft::detail
