#include <poolfft/graph.hpp>

#include "bench/workloads/vortex_check.hpp"
#include "bench/workloads/workloads.hpp"

namespace poolfft::bench {
namespace {

using namespace navier_stokes;

PlanOptions dealiased(const Problem& problem) {
  PlanOptions options = problem.plan;
  options.norm = Norm::none;
  for (int axis = 0; axis < 3; ++axis) options.modes[axis] = 2 * highest_wavenumber(problem.shape[axis]) + 1;
  return options;
}

/// From the first mode in each of the velocity, start, sum and work arrays.
ModeRow mode_row(const Index3& first_wavenumber, Index length, const std::array<Complex*, 12>& first) {
  const auto vector = [&](int at) { return Vector<Complex*>{first[at], first[at + 1], first[at + 2]}; };
  return {first_wavenumber, length, vector(0), vector(3), vector(6), vector(9)};
}

class TaylorGreen final : public PlannedWorkload<double> {
 public:
  TaylorGreen(const Job& job, const Runtime& runtime, const Problem& problem, const std::string& name)
      : PlannedWorkload(runtime, problem.shape, dealiased(problem), name, "one graph, truncated transforms"),
        runtime_(runtime),
        graph_(runtime) {
    for (Array<Complex>& spectrum : spectra_) spectrum = counted(plan().make_output());
    const Stopwatch planning;
    for (int stage = 0; stage < stages; ++stage) record(stage);
    graph_.prepare();
    traits_.planning_seconds += planning.seconds();
    traits_.check = std::make_unique<VortexCheck>(job, problem.shape, own_rows());
  }

  void forward() override { runtime_.submit(graph_).wait(); }
  [[nodiscard]] std::optional<Statistics> statistics() const override { return graph_.statistics(); }

 private:
  void record(int stage) {
    const auto cross_tile = [](const Tile& tile, auto w0, auto w1, auto w2, auto u0, auto u1, auto u2) {
      for (const Row row : tile)
        cross({u0[row], u1[row], u2[row]}, {w0[row], w1[row], w2[row]}, tile.row_length());
    };
    const auto advance_tile = [stage, points = plan().shape().product()](const Tile& tile, auto... spectra) {
      for (const Row row : tile) {
        const Index3 first{static_cast<Index>(row.kz), static_cast<Index>(row.ky), tile.first_x()};
        advance(mode_row(first, tile.row_length(), {spectra[row]...}), stage, points);
      }
    };
    const std::span velocity = std::span{spectra_}.first<3>();
    const std::span work = std::span{spectra_}.last<3>();
    graph_.through_space(plan(), fields(work[0], work[1], work[2], velocity[0], velocity[1], velocity[2]),
                         fields(work[0], work[1], work[2]), movable(cross_tile));
    std::apply(
        [&](auto&... spectra) {
          graph_.apply(plan().output_domain(), movable(advance_tile), writes(spectra)...);
        },
        spectra_);
  }

  [[nodiscard]] std::vector<ModeRow> own_rows() const {
    const Box box = plan().output_box();
    std::vector<ModeRow> rows;
    for (const Point point : plan().output_points()) {
      if (point.index[2] != box.start[2]) continue;
      std::array<Complex*, 12> first{};
      std::ranges::transform(spectra_, first.begin(),
                             [&](const auto& spectrum) { return &spectrum[point.offset]; });
      rows.push_back(mode_row(point.wavenumber, box.shape[2], first));
    }
    return rows;
  }

  Runtime runtime_;
  /// As `mode_row` takes them.
  std::array<Array<Complex>, 12> spectra_;
  mutable Graph graph_;
};

}  // namespace

std::unique_ptr<PoolfftContender> make_taylor_green(const Job& job, const Runtime& runtime,
                                                    const Problem& problem, const std::string& name) {
  return std::make_unique<TaylorGreen>(job, runtime, problem, name);
}

}  // namespace poolfft::bench
