#pragma once

#include <optional>
#include <string>

#include "cli/files/array_format.hpp"
#include "cli/files/hdf5/location.hpp"
#include "cli/files/output_file.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {

/// An .npy file or an HDF5 dataset in C order, of which each rank writes its own parts. Everything here is
/// collective.
class ArrayWriter {
 public:
  /// The format's type is one of a plan's four.
  ArrayWriter(const bench::Job& job, const std::string& path, ArrayFormat format);

  /// `array` has the file's precision, and a file of reals gets its real parts. In a pipe, each write must
  /// follow on the one before it.
  template <class T>
  void write(const SlabView<T>& array, const ReportProgress& progress);
  /// Once the parts that were written tile the array: makes the file appear.
  void commit() { output_.commit(); }

 private:
  OutputFile open_dataset(const hdf5::Location& location);
  template <class Stored, class T>
  void write_as(const SlabView<T>& array, const ReportProgress& progress) const;

  const bench::Job& job_;
  ArrayFormat format_;
  std::optional<hdf5::Location> location_;
  /// Until it has been written.
  std::string header_;
  Index data_offset_;
  OutputFile output_;
};

}  // namespace poolfft::cli
