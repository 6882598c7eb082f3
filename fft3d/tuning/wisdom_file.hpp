// The text of wisdom, and a file of it that many processes may read and write at once.
#pragma once

#include <string>
#include <vector>

#include "fft3d/tuning/wisdom_key.hpp"

namespace poolfft::detail {

struct WisdomEntry {
  WisdomKey key;
  PlanChoice choice;
};

struct WisdomContents {
  /// Those that are whole.
  std::vector<WisdomEntry> entries;
  /// What is wrong with the rest, as "is damaged at line 8". Empty if nothing is.
  std::string flaw;
  /// The flaw is that a newer poolfft wrote it.
  bool is_newer = false;
};

/// A file that does not exist is empty. Never throws Error.
WisdomContents read_wisdom(const std::string& path);

/// Throws an Error of kind `setting` where `add_to_wisdom` could not work.
void check_wisdom_is_writable(const std::string& path);

/// Replaces any entry with that key. A damaged or foreign file is first copied aside, and the result then
/// says so. Throws as above, and leaves a newer file as it is.
std::string add_to_wisdom(const std::string& path, const WisdomEntry& entry);

}  // namespace poolfft::detail
