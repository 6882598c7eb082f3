#include "fft3d/recovery/balance.hpp"

#include <map>

#include "tasks/decomposition.hpp"

namespace poolfft::detail {
namespace {

/// In proportion to the time that the busiest node takes.
double load_of(const tasks::Problem& problem, const tasks::SuggestedLayouts& layouts,
               const std::vector<double>& speeds, const tasks::NodeMap& nodes) {
  struct Sums {
    double share = 0;
    double speed = 0;
  };
  const auto share = [](const Box& box, const tasks::Side& side) {
    return static_cast<double>(box.size()) / static_cast<double>(side.shape.product());
  };
  std::map<int, Sums> of_node;
  for (int rank = 0; rank < problem.ranks(); ++rank) {
    Sums& sums = of_node[nodes[rank]];
    sums.share += share(layouts.input[rank], problem.input) + share(layouts.output[rank], problem.output);
    sums.speed += speeds[rank];
  }
  double load = 0;
  for (const auto& [node, sums] : of_node) load = std::max(load, sums.share / sums.speed);
  return load;
}

}  // namespace

std::optional<std::vector<double>> speeds_worth_fitting(const tasks::Problem& problem,
                                                        const Imbalance& imbalance) {
  std::vector<double> speeds;
  for (const double pace : imbalance.paces) speeds.push_back(pace > 0 ? 1 / pace : 0);
  const double fastest = std::ranges::max(speeds);
  if (fastest == 0) return std::nullopt;
  // A rank without work has shown nothing new.
  for (std::size_t rank = 0; rank < speeds.size(); ++rank)
    speeds[rank] = speeds[rank] > 0 ? speeds[rank] / fastest : imbalance.fitted_speeds[rank];

  const auto load = [&](const tasks::SuggestedLayouts& layouts) {
    return load_of(problem, layouts, speeds, imbalance.nodes);
  };
  const double after = load(tasks::fit_to_speeds(problem, speeds));
  const double before = std::min(load({problem.input.boxes, problem.output.boxes}),
                                 load(tasks::fit_to_speeds(problem, imbalance.fitted_speeds)));
  // Less may be chance. And moving tasks between nodes already wins about half of the difference.
  constexpr double least_ratio = 1.25;
  const double gain = imbalance.seconds_left * (1 - after / before) / 2;
  if (before < least_ratio * after || gain < imbalance.seconds_to_move) return std::nullopt;
  return speeds;
}

}  // namespace poolfft::detail
