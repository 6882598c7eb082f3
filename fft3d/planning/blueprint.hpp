// What a plan computes, which graphs keep when the plan is gone.
#pragma once

#include <memory>
#include <mutex>

#include <poolfft/plan.hpp>

#include "fft3d/planning/specification.hpp"
#include "fft3d/settings/runtime_state.hpp"
#include "tasks/grain.hpp"

namespace poolfft::detail {

struct Blueprint {
  /// Collective.
  Blueprint(std::shared_ptr<RuntimeState> owner, const Specification& given, const PlanChoice& chosen);

  [[nodiscard]] runtime::Context& context() const { return runtime->context; }
  [[nodiscard]] int rank() const { return context().rank(); }
  [[nodiscard]] const PlanOptions& options() const { return specification.options; }
  [[nodiscard]] bool is_resilient() const {
    return context().ranks() > 1 && (options().resilient || runtime->settings.resilient);
  }
  [[nodiscard]] const tasks::Side& side(bool is_output) const {
    return is_output ? problem.output : problem.input;
  }

  /// The call's own, or else the plan's. Throws Error.
  [[nodiscard]] Norm norm_of(const CallOptions& call) const;
  [[nodiscard]] double scale_for(bool backward, Norm norm) const;
  /// For each axis, the length of the periodic axis that has the same wavenumbers.
  [[nodiscard]] Index3 periods(bool is_output) const;
  [[nodiscard]] tasks::Tuning tuning(bool on_device, bool by_messages) const;
  /// Collective. An array that serves the sides that are asked for, or `count` of them in a row.
  [[nodiscard]] Memory allocate(bool for_input, bool for_output, std::optional<Index> count = {}) const;
  /// For each axis, one for each index. Those of a packed spectrum are for each of this rank's modes.
  using Wavenumbers = std::array<std::vector<double>, 3>;
  [[nodiscard]] const Wavenumbers& wavenumbers(bool is_output);

  std::shared_ptr<RuntimeState> runtime;
  Specification specification;
  PlanChoice choice;
  std::uint64_t number;
  tasks::Problem problem;
  bool sides_coincide = false;

 private:
  std::array<Wavenumbers, 2> wavenumbers_;
  std::array<std::once_flag, 2> has_wavenumbers_;
};

}  // namespace poolfft::detail
