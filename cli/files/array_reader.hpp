#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include <poolfft/array.hpp>

#include "bench/harness/job.hpp"
#include "cli/files/array_format.hpp"
#include "cli/files/file.hpp"
#include "cli/files/hdf5/dataset.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {

/// An array of one to three axes in an .npy, HDF5 or raw file, of which each rank reads its own box.
class ArrayReader {
 public:
  /// "-" is standard input. Without `raw_format` the file describes itself. Collective: it refuses, on all
  /// ranks, a file that cannot be transformed or that is shorter than its header says.
  ArrayReader(const bench::Job& job, const std::string& path, const std::optional<ArrayFormat>& raw_format);

  [[nodiscard]] const std::string& name() const { return dataset_ ? dataset_->name() : file_.name(); }
  [[nodiscard]] const ArrayFormat& format() const { return format_; }

  /// Converts the points that both the file and `array` have, and leaves the rest of `array` alone. Gives how
  /// many of them are NaN or infinite. A pipe can be read once.
  template <class T>
  Index read(const ArrayView<T>& array, const ReportProgress& progress);

  /// Throws an argument error that names the file.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  void open_file(const std::string& path, bool needs_offsets);
  [[nodiscard]] bool starts_as_hdf5() const;
  void read_header();
  void check_shape() const;
  void check_size(Index file_bytes) const;
  /// Swaps the first and last axis if the file has Fortran's order.
  [[nodiscard]] Index3 reordered(const Index3& axes) const;
  [[nodiscard]] Box reordered(const Box& box) const { return {reordered(box.start), reordered(box.shape)}; }
  /// The box to read for `wanted`. Both are in the file's order.
  [[nodiscard]] Box widened(const Box& wanted) const;
  void read_chunk(const Box& chunk, std::span<std::byte> bytes) const;
  template <class T>
  Index read_dataset(const ArrayView<T>& array, const ReportProgress& progress) const;

  File file_;
  std::unique_ptr<hdf5::Dataset> dataset_;
  ArrayFormat format_;
  bool is_raw_;
  Index header_bytes_ = 0;
  Index data_bytes_ = 0;
};

}  // namespace poolfft::cli
