#pragma once

#include <cstddef>
#include <poolfft/direct_plan.hpp>
#include <poolfft/poolfft.hpp>

namespace poolfft::bindings {

/// A plan whose element type is known only at run time.
class AnyPlan : public detail::DirectPlan {
 public:
  // What a Graph asks of a plan.
  using input_type = std::byte;
  using output_type = std::byte;

  AnyPlan(const Runtime& runtime, detail::Purpose purpose, ElementType type, const Index3& shape,
          const PlanOptions& options)
      : DirectPlan(runtime, purpose, type, shape, options),
        type_(type),
        purpose_(purpose),
        is_resilient_(options.resilient) {}
  /// The survivors' plan.
  AnyPlan(const detail::UntypedRecovery& recovery, detail::Purpose purpose, ElementType type)
      : DirectPlan(recovery.plan), type_(type), purpose_(purpose), is_resilient_(true) {}

  using UntypedPlan::allocate;
  using UntypedPlan::execute;
  using UntypedPlan::extent;
  using UntypedPlan::Side;
  using UntypedPlan::span;
  using UntypedPlan::take_recovery;

  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] detail::Purpose purpose() const { return purpose_; }

  /// A variable can make any plan resilient. A program that has not asked for that would miss the lost part.
  void refuse_recovery() {
    if (const auto recovery = is_resilient_ ? std::nullopt : take_recovery())
      throw Error{ErrorKind::failure, "ranks were lost, and the program did not ask for a resilient plan",
                  recovery->lost};
  }

 private:
  ElementType type_;
  detail::Purpose purpose_;
  bool is_resilient_;
};

}  // namespace poolfft::bindings
