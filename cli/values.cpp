#include "cli/values.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include <poolfft/error.hpp>

namespace poolfft::cli {
namespace {

[[noreturn]] void refuse(std::string_view flag, std::string_view text, std::string_view expected) {
  throw Error{ErrorKind::argument, fmt::format("{}: '{}' is not {}", flag, text, expected)};
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Empty unless all are positive numbers.
template <class Integer>
std::vector<Integer> factors_of(std::string_view text) {
  std::vector<Integer> factors;
  for (const std::string_view part : split(text, 'x')) {
    factors.push_back(to_number<Integer>(part).value_or(0));
    if (factors.back() <= 0) return {};
  }
  return factors;
}

}  // namespace

std::vector<Index> parse_lengths(std::string_view text) {
  std::vector<Index> lengths = factors_of<Index>(text);
  if (lengths.empty()) refuse("--shape", text, "a list of positive lengths, such as 25x43x73");
  return lengths;
}

std::vector<Index> parse_axes(std::string_view text) {
  std::vector<Index> axes;
  for (const std::string_view part : split(text, ',')) {
    const std::optional<int> axis = to_number<int>(part);
    if (!axis) refuse("--axes", text, "a list of axis numbers, such as 1,2 or -2,-1");
    axes.push_back(*axis);
  }
  return axes;
}

Index3 parse_shape(std::string_view text) {
  const std::vector<Index> lengths = factors_of<Index>(text);
  if (lengths.size() != 3) refuse("--shape", text, "three positive lengths, such as 256x256x256");
  return {lengths[0], lengths[1], lengths[2]};
}

Index3 parse_strides(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 3) refuse("--strides", text, "three positive strides, such as 3600,60,1");
  Index3 strides;
  for (int axis = 0; axis < 3; ++axis)
    strides[axis] = parse_integer("--strides", parts[axis], 1, std::numeric_limits<int>::max());
  return strides;
}

std::array<AxisKind, 3> parse_kinds(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  std::array<AxisKind, 3> kinds{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto* const name = std::ranges::find(bench::axis_kind_names, parts[axis % parts.size()]);
    if (name == bench::axis_kind_names.end() || (parts.size() != 1 && parts.size() != 3))
      refuse("--kinds", text, "one or three of periodic, none, dct1 to dct4 and dst1 to dst4");
    kinds[axis] = static_cast<AxisKind>(name - bench::axis_kind_names.begin());
  }
  return kinds;
}

std::array<int, 2> parse_process_grid(std::string_view text) {
  const std::vector<int> factors = factors_of<int>(text);
  if (factors.size() != 2) refuse("--process-grid", text, "two positive numbers, such as 4x2");
  return {factors[0], factors[1]};
}

bench::Load parse_load(std::string_view text) {
  constexpr Index most = std::numeric_limits<int>::max();
  constexpr Index most_threads = 1024;
  bench::Load load;
  for (const std::string_view part : split(text, ',')) {
    const std::vector<std::string_view> pair = split(part, '=');
    const std::string_view key = pair.size() == 2 ? pair[0] : "";
    if (key == "rank") {
      load.rank = static_cast<int>(parse_integer("--load rank", pair[1], 0, most));
    } else if (key == "worker") {
      load.worker = static_cast<int>(parse_integer("--load worker", pair[1], 0, most));
    } else if (key == "threads") {
      load.threads = static_cast<int>(parse_integer("--load threads", pair[1], 1, most_threads));
    } else {
      refuse("--load", text, "of the form rank=1,worker=0,threads=3");
    }
  }
  return load;
}

Index parse_integer(std::string_view flag, std::string_view text, Index least, Index most) {
  const std::optional<Index> number = to_number<Index>(text);
  if (!number || *number < least || *number > most) {
    refuse(flag, text, fmt::format("a whole number from {} to {}", least, most));
  }
  return *number;
}

double parse_number(std::string_view flag, std::string_view text, double least, double most) {
  const double number = to_number<double>(text).value_or(std::nan(""));
  if (number >= least && number <= most) return number;
  refuse(flag, text, fmt::format("a number from {} to {}", least, most));
}

double parse_seconds(std::string_view flag, std::string_view text) {
  const std::optional<double> seconds = to_number<double>(text);
  if (!seconds || !std::isfinite(*seconds) || *seconds < 0) refuse(flag, text, "a number of seconds");
  return *seconds;
}

}  // namespace poolfft::cli
