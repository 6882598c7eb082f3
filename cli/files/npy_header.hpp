// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "cli/files/array_format.hpp"

namespace poolfft::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Gives the next `count` bytes of a file, or fewer at its end.
using ReadBytes = std::function<std::string(std::size_t count)>;

/// Reads from the end of the magic string exactly up to the first element. Throws `FormatError`.
ArrayFormat read_npy_header(const ReadBytes& read);

/// All that comes before the first element. The order must be C's or Fortran's.
std::string make_npy_header(const ArrayFormat& format);

}  // namespace poolfft::cli
