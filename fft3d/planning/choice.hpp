// The parts of a `PlanChoice`, one for each step of the search.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <poolfft/tuning.hpp>

#include "fft3d/settings/settings.hpp"

namespace poolfft::detail {

enum class Knob { grid, waves, block, grain, fusion, codelet };

/// In the order of the search.
inline constexpr std::array knobs{Knob::grid,  Knob::waves,  Knob::block,
                                  Knob::grain, Knob::fusion, Knob::codelet};

std::string name_of(Knob knob);

/// `choice`, with one part taken from `other`.
PlanChoice with_part(PlanChoice choice, Knob knob, const PlanChoice& other);

/// `choice` with each value of one part that is worth a try, the automatic one first.
std::vector<PlanChoice> variations(const PlanChoice& choice, Knob knob, int ranks);

/// Reads what `to_string` writes.
std::optional<PlanChoice> parse_choice(const std::string& text);

}  // namespace poolfft::detail
