// Samples and journal entries as JSON, one line each.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bench/experiment/results.hpp"
#include "bench/file_format.hpp"

namespace poolfft::experiment {

/// One finished launch.
struct Entry {
  /// All that decides what a launch does, as a command line.
  std::string key;
  int round = 0;
  double time_limit = 0;
  Sample sample{};
  Timeline timeline{};
};

/// A file's first line.
std::string heading_of(const bench::FileFormat& format);
/// Nothing unless `heading` is one of that format.
std::optional<std::int64_t> version_in(std::string_view heading, const bench::FileFormat& format);

/// What `poolfft trial` prints.
std::string to_json(const Sample& sample);
std::string to_json(const Entry& entry);
/// These give nothing for damaged text.
std::optional<Sample> sample_from(std::string_view json);
std::optional<Entry> entry_from(std::string_view json);

}  // namespace poolfft::experiment
