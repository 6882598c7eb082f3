#include "fft3d/planning/choice.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

namespace poolfft {
namespace {

constexpr Index kibibyte = 1024;
constexpr std::array fusions{"auto", "fused", "unfused"};

/// Takes a number from 1 to `most` off the front of `text`. 0 if there is none.
int take_number(std::string_view& text, int most) {
  int number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number >= 1 && number <= most ? number : 0;
}

}  // namespace

bool operator==(const PlanChoice& a, const PlanChoice& b) {
  return a.process_grid == b.process_grid && a.waves == b.waves && a.block == b.block &&
         a.task_bytes == b.task_bytes && a.fusion == b.fusion && a.fftw_only == b.fftw_only;
}

std::string to_string(const PlanChoice& choice) {
  const auto number = [](Index value, const std::string& rest = "") {
    return value > 0 ? std::to_string(value) + rest : "auto";
  };
  return "grid=" + number(choice.process_grid[0], "x" + number(choice.process_grid[1])) +
         " waves=" + number(choice.waves) + " block=" + number(choice.block) +
         " grain=" + number(choice.task_bytes / kibibyte, "KiB") +
         " fusion=" + fusions[static_cast<std::size_t>(choice.fusion) % fusions.size()] +
         " codelet=" + (choice.fftw_only ? "fftw" : "auto");
}

namespace detail {

std::string name_of(Knob knob) {
  return std::array{"grid", "waves", "block", "grain", "fusion", "codelet"}[static_cast<std::size_t>(knob)];
}

PlanChoice with_part(PlanChoice choice, Knob knob, const PlanChoice& other) {
  if (knob == Knob::grid) choice.process_grid = other.process_grid;
  if (knob == Knob::waves) choice.waves = other.waves;
  if (knob == Knob::block) choice.block = other.block;
  if (knob == Knob::grain) choice.task_bytes = other.task_bytes;
  if (knob == Knob::fusion) choice.fusion = other.fusion;
  if (knob == Knob::codelet) choice.fftw_only = other.fftw_only;
  return choice;
}

std::vector<PlanChoice> variations(const PlanChoice& choice, Knob knob, int ranks) {
  std::vector<PlanChoice> values(1);
  for (int rows = ranks; rows >= 1 && ranks > 1; --rows) {
    if (ranks % rows == 0) values.push_back({.process_grid = {rows, ranks / rows}});
  }
  for (const int waves : {16, 8, 4, 2, 1, 32, 64}) values.push_back({.waves = waves});
  for (const Index block : {64, 32, 128, 16, 256, 8}) values.push_back({.block = block});
  for (const Index size : {512, 2048, 128, 8192}) values.push_back({.task_bytes = size * kibibyte});
  values.insert(values.end(), {{.fusion = Fusion::fused}, {.fusion = Fusion::unfused}, {.fftw_only = true}});

  std::vector<PlanChoice> varied;
  for (const PlanChoice& value : values) {
    if (with_part({}, knob, value) == value) varied.push_back(with_part(choice, knob, value));
  }
  return varied;
}

std::optional<PlanChoice> parse_choice(const std::string& text) {
  constexpr int largest_grain = 1 << 22;
  std::istringstream stream{text};
  std::array<std::string, knobs.size()> words;
  std::array<std::string_view, knobs.size()> values;
  for (std::size_t part = 0; part < knobs.size(); ++part) {
    stream >> words[part];
    values[part] = std::string_view{words[part]}.substr(words[part].find('=') + 1);
  }
  auto& [grid, waves, block, grain, fusion, codelet] = values;
  PlanChoice choice;
  choice.process_grid[0] = take_number(grid, INT32_MAX);
  if (grid.starts_with('x')) grid.remove_prefix(1);
  choice.process_grid[1] = take_number(grid, INT32_MAX);
  choice.waves = take_number(waves, most_waves);
  choice.block = take_number(block, widest_block);
  choice.task_bytes = take_number(grain, largest_grain) * kibibyte;
  choice.fusion = fusion == "fused"     ? Fusion::fused
                  : fusion == "unfused" ? Fusion::unfused
                                        : Fusion::automatic;
  choice.fftw_only = codelet == "fftw";
  // Whatever was not understood does not come back.
  const bool is_whole = (choice.process_grid[0] > 0) == (choice.process_grid[1] > 0);
  return is_whole && to_string(choice) == text ? std::optional{choice} : std::nullopt;
}

}  // namespace detail
}  // namespace poolfft
