// A JSON file that ends in a list, to which many writers add.
#pragma once

#include <string>
#include <string_view>

#include <poolfft/error.hpp>

namespace poolfft::runtime {

/// docs/formats.md tells when a version must grow.
struct ListFormat {
  std::string_view content;
  int version = 1;
  /// What follows the version, up to and with the list's bracket.
  std::string_view opening;
};
inline constexpr ListFormat statistics_format{"statistics", 1, R"("runs": [)"};
inline constexpr ListFormat trace_format{"trace", 1, R"("displayTimeUnit": "ms", "traceEvents": [)"};

/// The file is valid JSON after every addition. All runtimes of a process, and of processes that live at the
/// same time, add to it; the first of them replaces what was there.
class JsonList {
 public:
  /// Throws Error, also where others are adding to the file in another format or version.
  JsonList(std::string path, const ListFormat& format, bool is_simulated = false);
  /// Items joined with commas. Throws Error, and leaves the earlier ones intact.
  void append(const std::string& items) const;

 private:
  [[noreturn]] void refuse(ErrorKind kind, int error) const;
  [[noreturn]] void refuse(ErrorKind kind, const std::string& cause) const;

  std::string path_;
  std::string opening_;
  std::string content_;
  int descriptor_;
};

}  // namespace poolfft::runtime
