// Hides three waves in a grid, and finds them again in its spectrum.
#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include <poolfft/poolfft.hpp>

#include "bench/harness/stopwatch.hpp"
#include "cli/commands/commands.hpp"

namespace poolfft::cli {
namespace {

constexpr Index length = 96;

struct Wave {
  Index3 wavenumber;
  double amplitude;
};

constexpr std::array<Wave, 3> waves{{{{1, 2, 3}, 1.0}, {{0, -7, 12}, 0.5}, {{-20, 5, 31}, 0.25}}};

double field_at(const Index3& index) {
  double value = 0;
  for (const auto& [wavenumber, amplitude] : waves) {
    const Index phase =
        (wavenumber[0] * index[0] + wavenumber[1] * index[1] + wavenumber[2] * index[2]) % length;
    value += amplitude * std::cos(2 * std::numbers::pi * static_cast<double>(phase) / length);
  }
  return value;
}

}  // namespace

void run(const Job& job, const DemoRequest& request) {
  const Runtime runtime = job.make_runtime(request.runtime);
  const Plan<double> plan{runtime, {length, length, length}, {.norm = Norm::forward}};
  const auto field = plan.make_input();
  const auto spectrum = plan.make_output();
  const auto restored = plan.make_input();
  for (const Point point : plan.input_points()) field[point.offset] = field_at(point.index);

  plan.forward(field, spectrum);  // The first call also touches the spectrum's pages.
  const bench::Stopwatch stopwatch;
  plan.forward(field, spectrum);
  const double seconds = job.maximum(stopwatch.seconds());
  const Statistics statistics = plan.statistics();
  plan.backward(spectrum, restored);

  std::array<double, waves.size()> found{};
  for (const Point point : plan.output_points()) {
    for (std::size_t wave = 0; wave < waves.size(); ++wave) {
      if (point.wavenumber == waves[wave].wavenumber) found[wave] = 2 * spectrum[point.offset].real();
    }
  }
  job.sum(found);
  std::array<double, 2> squares{};
  for (Index offset = 0; offset < field.size(); ++offset) {
    squares[0] += std::norm(restored[offset] - field[offset]);
    squares[1] += std::norm(field[offset]);
  }
  job.sum(squares);
  const double round_trip_error = std::sqrt(squares[0] / squares[1]);

  const double tolerance = 1e-13 + 8 * runtime.info().tolerance;
  bool correct = round_trip_error < tolerance;
  Rows rows{{"  wavenumber (z, y, x)", "amplitude", "found"}};
  for (std::size_t wave = 0; wave < waves.size(); ++wave) {
    const auto& [wavenumber, amplitude] = waves[wave];
    correct = correct && std::abs(found[wave] - amplitude) < tolerance;
    rows.push_back({fmt::format("  ({}, {}, {})", wavenumber[0], wavenumber[1], wavenumber[2]),
                    fmt::format("{:.2f}", amplitude), fmt::format("{:.12f}", found[wave])});
  }
  if (job.is_first()) {
    print(fmt::format("poolfft {}: three waves in a real {} grid, found again in its spectrum.\n\n{}\n",
                      version(), to_string(plan.shape()), format_table("<>>", rows)));
    print(fmt::format("The transform was {} on {} with {} ({}), and took {}.\n",
                      format_count(statistics.tasks(), "task"), format_count(job.ranks(), "rank"),
                      format_count(runtime.workers(), "worker"), runtime.info().simd_target,
                      format_seconds(seconds)));
    print(fmt::format("Transforming back gave a relative error of {:.1e}.\n\n", round_trip_error));
    print("Next: poolfft transform IN.npy OUT.npy, poolfft bench, or poolfft --help\n");
  }
  if (!correct) throw Error{ErrorKind::failure, "the demo's result is wrong"};
}

}  // namespace poolfft::cli
