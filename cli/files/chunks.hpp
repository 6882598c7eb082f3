// Cuts a part of a file's array into pieces of bounded size. Axes are in the file's order, the fastest last.
#pragma once

#include <functional>

#include "cli/files/hyperslab.hpp"

namespace poolfft::cli {

/// Small enough to stay in cache between the system call and the conversion.
/// No power of two, since the planes of a deep chunk would then compete for the same cache sets.
inline constexpr Index chunk_bytes = Index{992} << 10;

/// Visits chunks of at most `elements` that tile `slab`, in an array that is made of blocks of the shape
/// `block`. No block is in two chunks, so a chunk has at least one, however large that is. With blocks of one
/// point the chunks come in the file's order.
void for_each_chunk(const Hyperslab& slab, const Indices& block, Index elements,
                    const std::function<void(const Hyperslab&)>& visit);

/// Elements that are neighbours both in the file and in a dense copy of a chunk.
struct Run {
  Index in_file = 0;
  Index in_chunk = 0;
  Index length = 0;
};

/// Visits the longest runs of `chunk`, in an array of `shape`.
void for_each_run(const Hyperslab& chunk, const Indices& shape, const std::function<void(const Run&)>& visit);

}  // namespace poolfft::cli
