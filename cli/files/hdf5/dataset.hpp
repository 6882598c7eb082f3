// Arrays in HDF5 files, for one process. Failures are `Error`s that name the file.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "cli/files/array_format.hpp"
#include "cli/files/hdf5/location.hpp"

namespace poolfft::cli::hdf5 {

class Dataset {
 public:
  virtual ~Dataset() = default;

  /// As "file.h5:/path".
  [[nodiscard]] virtual const std::string& name() const = 0;
  /// Its type is the one that `read` gives.
  [[nodiscard]] virtual const ArrayFormat& format() const = 0;
  /// The shape of the pieces that are stored, and so unpacked, as a whole.
  [[nodiscard]] virtual Indices chunk_shape() const = 0;
  /// Gives stored numbers, dense and row-major.
  virtual void read(const Hyperslab& slab, std::span<std::byte> bytes) const = 0;
};

std::unique_ptr<Dataset> open_dataset(const Location& location);

/// Adds a contiguous dataset to `draft`, which is empty or a copy of the location's file, in place of one
/// with its name. Gives the offset at which its values are to be written as plain bytes.
Index add_dataset(const std::string& draft, const Location& location, const ArrayFormat& format);

}  // namespace poolfft::cli::hdf5
