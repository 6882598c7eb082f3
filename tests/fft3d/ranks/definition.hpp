#pragma once

#include <map>

#include "field.hpp"
#include "support/lines.hpp"

namespace poolfft {

/// A random plan, and what SciPy would compute for it.
struct Definition {
  Definition(Dice& dice, bool halves, bool is_periodic_allowed) {
    options.real_axis = static_cast<int>(dice.between(0, 2));
    const bool is_shortened = dice.one_in(2);
    options.split_nyquist = !halves && is_periodic_allowed && dice.one_in(2);
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_halved = halves && axis == options.real_axis;
      const auto kind = is_halved || (is_periodic_allowed && dice.one_in(2))
                            ? AxisKind::periodic
                            : static_cast<AxisKind>(dice.between(1, 9));
      options.kinds[axis] = kind;
      spectrum[axis] = shape[axis] = dice.between(kind == AxisKind::dct1 ? 2 : 1, 9);
      if (kind == AxisKind::none) continue;
      if (is_shortened && dice.one_in(2)) options.padded_shape[axis] = shape[axis] + dice.between(0, 6);
      const Index length = std::max(shape[axis], options.padded_shape[axis]);
      if (is_shortened && dice.one_in(2)) options.modes[axis] = dice.between((length + 1) / 2, length);
      const Index modes = options.modes[axis] > 0 ? options.modes[axis] : length;
      spectrum[axis] = is_halved ? modes / 2 + 1 : modes;
      const auto line = kind != AxisKind::periodic ? static_cast<oracle::LineKind>(static_cast<int>(kind) + 2)
                        : is_halved                ? oracle::LineKind::real_to_complex
                                                   : oracle::LineKind::forward;
      const bool splits =
          (halves || options.split_nyquist) && kind == AxisKind::periodic && modes % 2 == 0 && modes < length;
      steps.insert(is_halved ? steps.begin() : steps.end(),
                   {axis, {line, length, shape[axis], spectrum[axis], splits ? modes / 2 : 0}});
      gain *= kind == AxisKind::periodic
                  ? length
                  : 2 * (length + (kind == AxisKind::dst1 ? 1 : 0) - (kind == AxisKind::dct1 ? 1 : 0));
    }
    options = random_layout(dice, shape, spectrum, options);
  }

  [[nodiscard]] oracle::Grid forward(oracle::Grid grid) const {
    Index3 now = shape;
    for (const auto& [axis, step] : steps) {
      grid = oracle::transform_lines(grid, now, axis, step);
      now[axis] = spectrum[axis];
    }
    return grid;
  }

  [[nodiscard]] oracle::Grid backward(oracle::Grid grid) const {
    using enum oracle::LineKind;
    const std::map<oracle::LineKind, oracle::LineKind> inverses{
        {forward, backward}, {real_to_complex, complex_to_real}, {dct2, dct3}, {dct3, dct2}, {dst2, dst3},
        {dst3, dst2}};
    Index3 now = spectrum;
    for (const auto& [axis, step] : std::vector(steps.rbegin(), steps.rend())) {
      grid = oracle::transform_lines(grid, now, axis,
                                     {inverses.contains(step.kind) ? inverses.at(step.kind) : step.kind,
                                      step.length, spectrum[axis], shape[axis], step.nyquist});
      now[axis] = shape[axis];
    }
    return oracle::scaled(std::move(grid), 1.0L / gain);
  }

  Index3 shape;
  Index3 spectrum;
  PlanOptions options;
  std::vector<std::pair<int, oracle::LineStep>> steps;
  Index gain = 1;
};

}  // namespace poolfft
