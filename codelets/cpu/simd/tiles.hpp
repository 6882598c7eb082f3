// Neighbouring lines form a tile, whose rows hold one element of each. This finds the rows in an array, or
// else brings them to scratch and back.
#pragma once

#include <cstddef>
#include <span>

#include "codelets/cpu/copy.hpp"
#include "codelets/cpu/options.hpp"
#include "codelets/cpu/simd/kernels.hpp"

namespace poolfft::codelets::simd {

/// Whether the lines cross whole planes or many long rows, and so find each element in another page.
bool is_outermost(int axis, const CpuOptions& options);

Index tile_row_bytes(const tasks::Step& step, const CpuOptions& options);

/// The rows of one sheet of a source or destination.
struct RowTable {
  const BatchSide& memory;
  std::span<const Index> slots;  ///< Where each row's offset belongs.
  Index* offsets;
  std::byte* base = nullptr;  ///< Null unless neighbouring lines adjoin.
  Index sheet_stride = 0;     ///< Zero unless all rows share it.
  Index located_sheet = 0;

  void locate(Index sheet, Index element_bytes);
};

inline Index round_up_to_lanes(const Kernels& kernels, Index lines) {
  return (lines + kernels.lanes - 1) & -kernels.lanes;
}

/// Zeroes the last vector of a tile's rows, unless the complex lines fill it. What scratch happens to hold
/// there could be subnormal, and slow.
void clear_idle_lanes(const Kernels& kernels, const Sheet& tile, Index rows, Index lines);

/// Copies lines to the rows of `to`, in which they adjoin.
void stage(const Kernels& kernels, ElementType type, const BatchSide& from, LineRange lines, Sheet to,
           Lookahead& lookahead);
void unstage(const Kernels& kernels, ElementType type, Sheet from, const BatchSide& to, LineRange lines,
             Lookahead& lookahead);

}  // namespace poolfft::codelets::simd
