#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "bench/harness/job.hpp"
#include "cli/files/array_format.hpp"
#include "cli/files/conversion.hpp"
#include "cli/files/file.hpp"
#include "cli/files/hdf5/dataset.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {

/// An array in an .npy, HDF5, MRC or raw file, of which each rank reads its own part.
class ArrayReader {
 public:
  /// "-" is standard input. Without `raw_format` the file describes itself. Collective: it refuses, on all
  /// ranks, a file that holds no numbers or that is shorter than its header says.
  ArrayReader(const bench::Job& job, const std::string& path, const std::optional<ArrayFormat>& raw_format);

  [[nodiscard]] const std::string& name() const { return dataset_ ? dataset_->name() : file_.name(); }
  [[nodiscard]] const ArrayFormat& format() const { return format_; }
  /// The shape of the pieces that are stored, and so unpacked, as a whole.
  [[nodiscard]] Indices block_shape() const;

  /// Converts the points that both the file and `array` have, and leaves the rest of `array` alone. `fill` is
  /// as in `decode_row`. In a pipe, each read must lie behind the one before it.
  template <class T>
  Gaps read(const SlabView<T>& array, const std::optional<double>& fill, const ReportProgress& progress);
  /// After the last read: refuses a pipe that had the wrong length.
  void finish();

  /// Throws an argument error that names the file.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  void open_file(const std::string& path, bool needs_offsets);
  void read_header(const std::optional<hdf5::Location>& location);
  /// The next `count` bytes, or fewer at the end.
  std::string take(std::size_t count);
  [[nodiscard]] bool holds_hdf5() const;
  void check_shape() const;
  void check_size(Index file_bytes) const;
  void skip_to(Index offset);
  /// What to read for `wanted`, and in which blocks. All are in the order of the file's axes.
  [[nodiscard]] Hyperslab widened(Hyperslab wanted) const;
  [[nodiscard]] Indices block_for(const Hyperslab& wanted, std::size_t fastest_in_memory) const;
  void read_chunk(const Hyperslab& chunk, std::span<std::byte> bytes);

  File file_;
  std::unique_ptr<hdf5::Dataset> dataset_;
  ArrayFormat format_;
  bool is_raw_;
  Index position_ = 0;
  Index header_bytes_ = 0;
  Index data_bytes_ = 0;
};

}  // namespace poolfft::cli
