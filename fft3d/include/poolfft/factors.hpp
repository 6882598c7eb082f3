// A convolution that multiplies its spectrum by an array, on cores and on GPUs.
#pragma once

#include <optional>
#include <type_traits>

#include <poolfft/description.hpp>
#include <poolfft/export.hpp>
#include <poolfft/graph.hpp>

namespace poolfft {
namespace detail {

struct Factors {
  Operand operand;
  ElementType type = ElementType::complex128;
  std::optional<Index3> strides;
};

POOLFFT_API ErasedFunction multiplication_by(const Factors& factors);

}  // namespace detail

/// A function for `convolve`. `factors` lies on the host or on a GPU, covers this rank's output box, and has
/// the spectrum's type or that of its real part. Its strides are the output's, unless they are given: in
/// elements, with 0 along an axis that it does not vary along. Only its address is kept.
template <class Container>
detail::ErasedFunction multiply_by(Container&& factors, const std::optional<Index3>& strides = {}) {
  using Factor = std::remove_const_t<detail::ElementOf<Container>>;
  return detail::multiplication_by(
      {ArrayRef<const Factor>{factors}.operand(), element_type_of<Factor>(), strides});
}

}  // namespace poolfft
