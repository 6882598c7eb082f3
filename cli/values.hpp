// The values of flags. Each function throws an argument `Error` that names its flag and the valid form.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include <poolfft/box.hpp>

#include "bench/harness/settings.hpp"

namespace poolfft::cli {

/// Positive lengths, as "25x43x73".
std::vector<Index> parse_lengths(std::string_view text);
/// As "1,2" or "-2,-1".
std::vector<Index> parse_axes(std::string_view text);
/// Three positive lengths.
Index3 parse_shape(std::string_view text);
/// As "3600,60,1".
Index3 parse_strides(std::string_view text);
/// As "none,none,periodic", or one name for all three axes.
std::array<AxisKind, 3> parse_kinds(std::string_view text);
/// As "4x2".
std::array<int, 2> parse_process_grid(std::string_view text);
/// As "rank=1,threads=3", with an optional "worker=0".
bench::Load parse_load(std::string_view text);
Index parse_integer(std::string_view flag, std::string_view text, Index least, Index most);
double parse_number(std::string_view flag, std::string_view text, double least, double most);
double parse_seconds(std::string_view flag, std::string_view text);

}  // namespace poolfft::cli
