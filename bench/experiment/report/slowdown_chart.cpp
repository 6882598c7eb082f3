#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>

#include "bench/experiment/report/charts.hpp"
#include "bench/experiment/report/svg.hpp"

namespace poolfft::experiment {
namespace {

constexpr double plot_left = 60;
constexpr double plot_right = chart_width - 5;
constexpr double plot_top = 15;
constexpr double plot_bottom = 255;

struct Curve {
  std::string policy;
  /// By slowdown.
  std::map<double, Median> seconds{};
};

/// Slowdowns lie on a logarithmic axis, and times on a linear one from 0.
struct Scales {
  double least_factor = 1;
  double most_factor = 1;
  double longest = 0;

  [[nodiscard]] Spot at(double factor, double seconds) const {
    const double across = std::log(factor / least_factor) / std::log(most_factor / least_factor);
    return {plot_left + 15 + (plot_right - plot_left - 30) * across,
            plot_bottom - (plot_bottom - plot_top) * seconds / longest};
  }
};

void draw_axes(Svg& svg, const Scales& scales, const std::set<double>& factors) {
  for (const Tick& tick : time_ticks(scales.longest)) {
    const double y = scales.at(1, tick.seconds).y;
    svg.line({{plot_left, y}, {plot_right, y}}, faint);
    svg.text({plot_left - 8, y + 4}, tick.text, Svg::Anchor::end);
  }
  for (const double factor : factors) {
    svg.text({scales.at(factor, 0).x, plot_bottom + 18}, fmt::format("{:g}×", factor), Svg::Anchor::middle);
  }
  svg.text({(plot_left + plot_right) / 2, plot_bottom + 38}, "slowdown", Svg::Anchor::middle);
}

void draw_curve(Svg& svg, const Scales& scales, const Curve& curve, std::string_view stroke) {
  std::vector<Spot> spots;
  for (const auto& [factor, median] : curve.seconds) {
    spots.push_back(scales.at(factor, median.value));
    if (const auto& interval = median.confidence) {
      svg.line({scales.at(factor, interval->low), scales.at(factor, interval->high)}, stroke, 1.5);
    }
    svg.dot(spots.back(), stroke,
            fmt::format("{} at {:g}×: {}", curve.policy, factor, time_text(median.value)));
  }
  svg.line(spots, stroke, 2);
}

}  // namespace

std::string slowdown_chart(const Group& group) {
  std::vector<Curve> curves;
  std::map<double, double> ideals;
  std::set<double> factors;
  double longest = 0;
  for (const Summary* summary : group) {
    const std::optional<Slowdown>& slowdown = summary->subject().slowdown;
    const std::optional<Median>& median = summary->seconds;
    if (!slowdown || !median) continue;
    auto curve = std::ranges::find(curves, summary->policy(), &Curve::policy);
    if (curve == curves.end()) curve = curves.insert(curve, {summary->policy()});
    curve->seconds[slowdown->factor] = *median;
    factors.insert(slowdown->factor);
    if (summary->ideal_seconds) ideals[slowdown->factor] = *summary->ideal_seconds;
    longest = std::max({longest, median->confidence ? median->confidence->high : median->value,
                        summary->ideal_seconds.value_or(0)});
  }
  if (factors.size() < 2) return "";

  const Scales scales{*factors.begin(), *factors.rbegin(), 1.05 * longest};
  Svg svg;
  draw_axes(svg, scales, factors);
  Spot legend{plot_left, plot_bottom + 58};
  for (std::size_t index = 0; index < curves.size(); ++index, legend.y += 18) {
    draw_curve(svg, scales, curves[index], colour(index));
    svg.key(legend, colour(index), curves[index].policy);
  }
  if (!ideals.empty()) {
    std::vector<Spot> spots;
    spots.reserve(ideals.size());
    for (const auto& [factor, seconds] : ideals) spots.push_back(scales.at(factor, seconds));
    svg.line(spots, ink, 1.5, true);
    svg.line({{legend.x - 3, legend.y - 4}, {legend.x + 13, legend.y - 4}}, ink, 1.5, true);
    svg.text({legend.x + 17, legend.y}, "ideal");
  }
  return svg.finish(chart_width, legend.y + 10, "Time against slowdown");
}

}  // namespace poolfft::experiment
