// Chooses the passes of a length by a model of their cost, so that all ranks choose alike.
#pragma once

#include <string>
#include <vector>

#include "codelets/cpu/simd/kernels.hpp"

namespace poolfft::codelets::simd {

/// In the order of the passes. Empty where the kernels cannot do the length.
using Radices = std::vector<int>;

/// For lines that lie side by side, one in each lane. Memory serves `easy_rows` at a time well.
Radices radices_across(const Kernels& kernels, Index length, int easy_rows);

/// Whether a first pass of this radix is done by Rader's convolution.
bool convolves(Index radix);

/// For that convolution: of length `prime - 1`, or padded to at least twice that.
Radices radices_of_convolution(const Kernels& kernels, int prime);

/// For a dense line.
struct AlongChoice {
  const Kernels* kernels = nullptr;  ///< The given ones, or narrower ones where the line fills those better.
  Radices radices;                   ///< That of the turning pass, and then the others.
};
AlongChoice radices_along(const Kernels& kernels, Index length);

/// Whether one kernel does all these passes along a line, in registers.
bool stays_in_registers(const Kernels& kernels, const Radices& radices);

/// As "8x8x4".
std::string to_string(const Radices& radices);

}  // namespace poolfft::codelets::simd
