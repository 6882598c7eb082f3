#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <string>

#include "bench/harness/job.hpp"
#include "cli/files/file.hpp"
#include "cli/files/temporary_name.hpp"

namespace poolfft::cli {

/// A file that the ranks of a job write together, and that appears whole or not at all.
///
/// The data goes to a draft in the same folder, which replaces the file at `commit`. Symbolic links are
/// followed, and an existing file passes on its permissions. A pipe, a device, or "-" for standard output is
/// written directly.
class OutputFile {
 public:
  /// Reserves `bytes` of disk where the file system can. Collective.
  OutputFile(const bench::Job& job, std::string path, Index bytes);

  using Edit = std::function<void(const std::string& draft)>;
  /// The draft starts as a copy of the file, or empty, and the first rank edits it to its final size. Only a
  /// regular file will do, and `commit` fails if that has changed in the meantime. Collective.
  OutputFile(const bench::Job& job, std::string path, const Edit& edit);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const File& file() const { return file_; }
  /// Collective.
  void commit();

 private:
  OutputFile(const bench::Job& job, std::string path, Index bytes, const Edit& edit);
  /// Chooses `target_`, and gives a name for the draft, or nothing if the path is written directly.
  std::string choose_draft();
  void open_directly();
  void create_draft();
  void reserve(Index bytes) const;
  void copy_target();
  void check_target_is_unchanged() const;
  void publish_draft() const;

  const bench::Job& job_;
  std::string path_;
  /// `path_` with its links followed. Only the first rank knows it.
  std::string target_;
  std::optional<TemporaryName> draft_;
  /// A lone process needs no name for the draft until it is whole, so that not even SIGKILL leaves it behind.
  bool draft_is_nameless_ = false;
  bool is_committing_ = false;
  bool is_edited_;
  /// The file that an edited draft is a copy of. Zeros where there was none.
  struct stat copied_ {};
  File file_;
};

}  // namespace poolfft::cli
