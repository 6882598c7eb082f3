// What machine files and experiment files share.
#pragma once

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "bench/file_format.hpp"

namespace poolfft::bench {

/// Just after the string or comment that starts at `start`.
inline std::size_t end_of_toml_text(std::string_view text, std::size_t start) {
  const char quote = text[start];
  if (quote == '#') return std::min(text.find('\n', start), text.size());
  const std::string triple(3, quote);
  const std::string closing = text.substr(start).starts_with(triple) ? triple : std::string{quote};
  std::size_t at = start + closing.size();
  while (at < text.size() && !text.substr(at).starts_with(closing))
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  // A string of several lines may end in quotes of its own.
  return std::min(text.find_first_not_of(quote, at), text.size());
}

inline constexpr int most_key_parts = 16;

/// The line of the first dotted key with too many parts. The parser recurses for each, and has no limit.
inline std::optional<std::ptrdiff_t> line_of_long_key(std::string_view text) {
  int parts = 1;
  for (std::size_t at = 0; at < text.size();) {
    const char letter = text[at];
    if (letter == '=' || letter == ',' || letter == '\n') parts = 1;
    if (letter == '.' && ++parts > most_key_parts) return 1 + std::ranges::count(text.substr(0, at), '\n');
    at = letter == '"' || letter == '\'' || letter == '#' ? end_of_toml_text(text, at) : at + 1;
  }
  return std::nullopt;
}

/// Checks `format`, which may be left out, and `version`, before any key that a later version may change.
/// Throws an argument `Error` of the form "ORIGIN:LINE: cause".
inline toml::table parse_toml(std::string_view text, const std::string& origin, const FileFormat& format) {
  const auto place = [&](const toml::source_region& where) {
    return fmt::format("{}:{}", origin, std::max(1U, where.begin.line));
  };
  const auto refusal = [&](const toml::source_region& where, std::string_view cause) {
    return Error{ErrorKind::argument, fmt::format("{}: {}", place(where), cause)};
  };
  if (text.find('\0') != std::string_view::npos)
    throw refusal({}, "this is not UTF-8 text, which TOML must be");
  if (const auto line = line_of_long_key(text)) {
    throw Error{ErrorKind::argument, fmt::format("{}:{}: a dotted key has more than the limit of {} parts",
                                                 origin, *line, most_key_parts)};
  }
  toml::table file;
  try {
    file = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw refusal(error.source(), error.description());
  }

  const toml::node* const name = file.get("format");
  const toml::node* const version = file.get("version");
  if (version != nullptr && version->is_string())
    throw refusal(version->source(), "version must be a whole number, without quotes");
  const bool is_named_otherwise = name != nullptr && name->value_or(std::string_view{}) != format.name;
  const std::int64_t found = version != nullptr ? version->value_exact<std::int64_t>().value_or(0) : 0;
  if (is_named_otherwise || found < 1) {
    const toml::node* const culprit = is_named_otherwise ? name : version;
    throw refusal(culprit != nullptr ? culprit->source() : toml::source_region{},
                  fmt::format("the file must begin with the lines format = \"{}\" and version = {}",
                              format.name, format.version));
  }
  format.refuse_if_newer(place(version->source()), found);
  return file;
}

}  // namespace poolfft::bench
