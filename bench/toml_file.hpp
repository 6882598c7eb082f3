// What machine files and experiment files share.
#pragma once

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "bench/file_format.hpp"

namespace poolfft::bench {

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
