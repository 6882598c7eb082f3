#include "bench/experiment/report/svg.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

namespace poolfft::experiment {
namespace {

std::pair<double, const char*> unit_for(double seconds) {
  if (seconds < 1e-3) return {1e-6, "µs"};
  return seconds < 1 ? std::pair{1e-3, "ms"} : std::pair{1.0, "s"};
}

std::string tip_of(std::string_view tip) { return tip.empty() ? "" : "<title>" + escaped(tip) + "</title>"; }

/// Never inside a UTF-8 sequence.
std::string_view first_letters(std::string_view text, std::size_t count) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool starts_letter = (static_cast<unsigned char>(text[at]) & 0xc0U) != 0x80U;
    if (starts_letter && count-- == 0) return text.substr(0, at);
  }
  return text;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      // XML has no way to write most control characters.
      safe += static_cast<unsigned char>(letter) < ' ' && letter != '\n' ? ' ' : letter;
    }
  }
  return safe;
}

std::string time_text(double seconds) {
  const auto [unit, name] = unit_for(seconds);
  const double value = seconds / unit;
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : (value < 99.95 ? 1 : 0), name);
}

std::string_view colour(std::size_t number) {
  constexpr std::array<std::string_view, 7> colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                    "#56b4e9", "#d55e00", "#777777"};
  return colours[number % colours.size()];
}

std::vector<Tick> time_ticks(double longest) {
  if (!std::isfinite(longest) || longest <= 0) return {};
  constexpr double most_steps = 5;
  const double decade = std::pow(10, std::floor(std::log10(longest / most_steps)));
  double step = decade;
  for (const double multiple : {2, 5, 10}) {
    if (longest / step > most_steps) step = multiple * decade;
  }
  const auto [unit, name] = unit_for(longest);
  std::vector<Tick> ticks{{0, "0"}};
  for (int count = 1; count * step <= longest; ++count) {
    ticks.push_back({count * step, fmt::format("{:g} {}", count * step / unit, name)});
  }
  return ticks;
}

void Svg::box(Spot corner, double width, double height, std::string_view fill, std::string_view tip) {
  body_ += fmt::format(R"(<rect x="{:.2f}" y="{:g}" width="{:.2f}" height="{:g}" fill="{}"{})", corner.x,
                       corner.y, width, height, fill, tip.empty() ? "/>\n" : ">" + tip_of(tip) + "</rect>\n");
}

void Svg::line(const std::vector<Spot>& spots, std::string_view stroke, double width, bool dashed) {
  std::string points;
  for (const auto& [x, y] : spots) points += fmt::format("{:.1f},{:.1f} ", x, y);
  body_ += fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{}\"{}/>\n",
                       points, stroke, width, dashed ? R"( stroke-dasharray="6 4")" : "");
}

void Svg::dot(Spot centre, std::string_view fill, std::string_view tip) {
  body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"4\" fill=\"{}\">{}</circle>\n", centre.x,
                       centre.y, fill, tip_of(tip));
}

void Svg::text(Spot at, std::string_view words, Anchor anchor, std::string_view fill,
               std::size_t most_letters) {
  constexpr std::array anchors{"start", "middle", "end"};
  const std::string_view kept = first_letters(words, most_letters);
  body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" fill=\"{}\">{}{}</text>\n", at.x,
                       at.y, anchors[static_cast<std::size_t>(anchor)], fill, escaped(kept),
                       kept.size() < words.size() ? "…" + tip_of(words) : "");
}

void Svg::heading(Spot at, std::string_view words, std::size_t most_letters) {
  body_ += R"(<g font-weight="bold">)";
  text(at, words, Anchor::start, ink, most_letters);
  body_ += "</g>\n";
}

double Svg::key(Spot at, std::string_view fill, std::string_view meaning) {
  constexpr std::size_t most_letters = 40;
  constexpr double letter_width = 6.6;
  box({at.x, at.y - 10}, 12, 12, fill);
  text({at.x + 17, at.y}, meaning, Anchor::start, ink, most_letters);
  return at.x + 32 + letter_width * static_cast<double>(first_letters(meaning, most_letters).size());
}

std::string Svg::finish(double width, double height, std::string_view description) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0:g} {1:g}" width="{0:g}" height="{1:g}" )"
      R"(font-family="sans-serif" font-size="12" role="img" aria-label="{2}">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{3}</svg>\n",
      width, height, escaped(description), body_);
}

}  // namespace poolfft::experiment
