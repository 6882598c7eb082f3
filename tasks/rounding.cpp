#include "tasks/rounding.hpp"

#include <cmath>
#include <numbers>

namespace poolfft::tasks {

Index Rounding::block_bytes(Index elements) const {
  const Index exact = elements * element_bytes;
  return std::min(exact, scalar_bytes + exact / scalar_bytes * width);
}

Index Rounding::row_bytes(Index start, Index end) const {
  if (width == 0) return (end - start) * element_bytes;
  const Index rest = std::max<Index>(0, end - block_end(start));
  return block_bytes(end - start - rest) + rest / block_elements * block_bytes(block_elements) +
         block_bytes(rest % block_elements);
}

int rounded_width(const Problem& problem, int crossings, double tolerance) {
  // What is kept of a truncated transform may be any small part of what was rounded.
  if (crossings == 0 || problem.is_shortened() ||
      std::ranges::none_of(problem.steps, &std::optional<Step>::has_value))
    return 0;
  // Half spectra, and cosine and sine transforms, weigh some values more than others.
  double growth = problem.halves_an_axis() ? std::numbers::sqrt2 : 1;
  for (const std::optional<Step>& step : problem.steps)
    growth *= step && is_trigonometric(step->kind) ? 2 : 1;

  const auto scalar_bytes = static_cast<int>(Operation{problem.precision}.scalar_bytes());
  const double epsilon = std::ldexp(1.0, scalar_bytes == 4 ? -23 : -52);
  const double arithmetic =
      2 * epsilon * std::sqrt(std::max(1.0, std::log2(static_cast<double>(problem.input.shape.product()))));
  // At worst one scalar holds a block's whole norm, and all others err by half a step.
  const double worst_block = std::sqrt(2.0 * Rounding::block_elements);
  constexpr int widest = 6;
  for (int width = 1; width <= widest && width < scalar_bytes; ++width) {
    const double half_step = 0.5 / (std::ldexp(1.0, 8 * width - 1) - 2);
    const double once = growth * (worst_block * half_step + 2 * epsilon);
    if (std::pow(1 + once, crossings) - 1 + arithmetic <= tolerance) return width;
  }
  return 0;
}

}  // namespace poolfft::tasks
