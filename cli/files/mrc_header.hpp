// The header of MRC and CCP4 maps, as in MRC2014 and in the older files of CCP4 and IMOD.
#pragma once

#include <cstddef>
#include <string_view>

#include "cli/files/array_format.hpp"

namespace poolfft::cli {

/// Without the extended header.
inline constexpr std::size_t mrc_header_bytes = 1024;

struct MrcHeader {
  /// Its axes are z, y and x, in whatever order they are stored. A single image has no z, and a stack of
  /// volumes has one more axis in front.
  ArrayFormat format;
  Index data_offset = 0;
};

/// Files from before the year 2000 have none.
bool has_mrc_stamp(std::string_view start);

/// Throws `FormatError`.
MrcHeader parse_mrc_header(std::string_view start);

}  // namespace poolfft::cli
