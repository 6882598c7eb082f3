// For the bindings, and not a part of the interface.
#pragma once

#include <memory>

#include <poolfft/plan.hpp>

namespace poolfft::detail {

/// A plan that can also do without the pool, which takes longer than the arithmetic of a tiny grid.
class POOLFFT_API DirectPlan : public UntypedPlan {
 public:
  /// Checks nothing and keeps no statistics. The arrays are on the host, and no call on them or of this plan
  /// is in flight. It does nothing, and gives false, where `execute` is needed.
  [[nodiscard]] bool execute_directly(Direction direction, void* from, void* to, Norm norm,
                                      bool overwrite_input) const;

 protected:
  DirectPlan(const Runtime& runtime, Purpose purpose, ElementType type, const Index3& shape,
             const PlanOptions& options);
  explicit DirectPlan(const std::shared_ptr<PlanState>& state);

 private:
  std::shared_ptr<const PlanState> direct_state_;
};

}  // namespace poolfft::detail
