#pragma once

#include <cstddef>

#include <poolfft/poolfft.hpp>

namespace poolfft::python {

/// A plan whose element type is known only at run time. The Python layer checks the arrays against it.
class AnyPlan : public detail::UntypedPlan {
 public:
  using input_type = std::byte;
  using output_type = std::byte;

  AnyPlan(const Runtime& runtime, detail::Purpose purpose, ElementType type, const Index3& shape,
          const PlanOptions& options)
      : UntypedPlan(runtime, purpose, type, shape, options) {}

  using UntypedPlan::allocate;
  using UntypedPlan::execute;
  using UntypedPlan::Side;

  /// A variable can make any plan resilient. Its call then returns although the arrays lack a part.
  void refuse_recovery() {
    if (const auto recovery = take_recovery())
      throw Error{ErrorKind::failure, "ranks were lost, and only C++ can take a recovery", recovery->lost};
  }
};

}  // namespace poolfft::python
