#include "bench/model/quantity.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

namespace poolfft::model {
namespace {

struct Prefix {
  std::string_view name;
  double factor;
};

constexpr std::array<Prefix, 11> decimal{{{"n", 1e-9},
                                          {"u", 1e-6},
                                          {"m", 1e-3},
                                          {"", 1},
                                          {"k", 1e3},
                                          {"M", 1e6},
                                          {"G", 1e9},
                                          {"T", 1e12},
                                          {"P", 1e15},
                                          {"E", 1e18},
                                          {"Z", 1e21}}};
constexpr std::array<Prefix, 7> others{{{"µ", 1e-6},
                                        {"K", 1e3},
                                        {"Ki", 0x1p10},
                                        {"Mi", 0x1p20},
                                        {"Gi", 0x1p30},
                                        {"Ti", 0x1p40},
                                        {"Pi", 0x1p50}}};

}  // namespace

std::optional<double> parse_quantity(std::string_view text, std::string_view unit) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(stop - text.data());
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (!text.ends_with(unit)) return std::nullopt;
  text.remove_suffix(unit.size());
  // "6 mB" is a slip of the shift key, and never a part of a byte.
  const double least = unit == "s" ? 0 : 1;
  for (const Prefix& prefix : decimal) {
    if (text == prefix.name && prefix.factor >= least) return number * prefix.factor;
  }
  for (const Prefix& prefix : others) {
    if (text == prefix.name && prefix.factor >= least) return number * prefix.factor;
  }
  return std::nullopt;
}

std::string quantity(double value, std::string_view unit) {
  Prefix chosen{"", 1};
  for (const Prefix& prefix : decimal) {
    // What rounds to 1000 takes the next prefix. Nobody counts in kiloseconds.
    if (value >= 0.9995 * prefix.factor && (unit == "s" ? prefix.factor <= 1 : prefix.factor >= 1))
      chosen = prefix;
  }
  const double number = value / chosen.factor;
  return number >= 999.5 && number < 1e9 ? fmt::format("{:.0f} {}{}", number, chosen.name, unit)
                                         : fmt::format("{:.3g} {}{}", number, chosen.name, unit);
}

}  // namespace poolfft::model
