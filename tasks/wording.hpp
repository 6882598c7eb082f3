// Ranks, sizes and times as error messages give them.
#pragma once

#include <poolfft/box.hpp>
#include <string>
#include <vector>

namespace poolfft::tasks {

/// As "rank 3" or "ranks 1, 2". A long list is cut short.
std::string readable_ranks(const std::vector<int>& ranks);
/// As "1.5 GiB".
std::string readable_bytes(Index bytes);
/// As "1.5 s".
std::string readable_seconds(double seconds);
/// The shortest that reads back as the same number.
std::string exact_text(double number);

}  // namespace poolfft::tasks
