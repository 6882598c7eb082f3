// What the program's files say they are. docs/formats.md tells when a version must grow.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <poolfft/error.hpp>

namespace poolfft::bench {

struct FileFormat {
  std::string_view name;
  /// The one that is written. All earlier ones are read too.
  int version = 1;

  /// Throws an argument `Error` that starts with `place`.
  void refuse_if_newer(const std::string& place, std::int64_t found) const {
    if (found <= version) return;
    throw Error{ErrorKind::argument, place + ": has version " + std::to_string(found) +
                                         ", which needs a newer poolfft; this one reads " +
                                         std::string{name} + " up to version " + std::to_string(version)};
  }
};

}  // namespace poolfft::bench
