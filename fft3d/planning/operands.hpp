// The checks on the arrays of a call.
#pragma once

#include <poolfft/array.hpp>

#include "tasks/placement.hpp"

namespace poolfft::detail {

enum class ArrayUse {
  in_place,
  separate,
  /// The rank lacks one of the two arrays, so both descriptions fit.
  either,
};

/// An array as one rank holds it.
struct Footprint {
  Footprint(const tasks::Side& side, int rank, const void* data);

  /// Accepts fields that are interleaved in one array, and is false where it cannot tell.
  [[nodiscard]] bool is_apart_from(const Footprint& other) const;

  Index address = 0;
  Index element_bytes = 0;
  Index3 shape;
  Index3 strides;  ///< In bytes.
};

/// `name` is "input" or "output". In place, one array stands for two layouts.
void check_operand(const tasks::Side& side, const std::string& name, int rank, const Operand& operand,
                   Index alignment, bool in_place);

/// Throws an Error of kind `argument` for arrays that cannot serve `rank`.
ArrayUse check_operands(const tasks::Problem& problem, int rank, bool backward, const Operand& from,
                        const Operand& to);

/// What any rank may say of the arrays of a call.
enum CallFlag : std::uint32_t { some_in_place = 1, some_separate = 2, some_keep_input = 4 };

/// Checks them, too.
std::uint32_t flags_of(const tasks::Problem& problem, int rank, bool backward, const Operand& from,
                       const Operand& to, bool overwrite_input);

/// From the flags of all ranks. Throws Error.
tasks::Aliasing agreed_aliasing(const tasks::Problem& problem, bool sides_coincide, bool backward,
                                std::uint32_t flags);

}  // namespace poolfft::detail
