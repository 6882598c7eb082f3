// What a plan computes, which graphs keep when the plan is gone.
#pragma once

#include <map>
#include <memory>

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
  /// Collective. One array that serves the sides that are asked for.
  [[nodiscard]] Memory allocate(bool for_input, bool for_output) const;
  /// Collective. For convolutions whose spectrum cannot stay in the cache. It lies on the host without a
  /// device, or where that has no room.
  [[nodiscard]] void* spectrum_on(const std::shared_ptr<codelets::Device>& device);

  std::shared_ptr<RuntimeState> runtime;
  Specification specification;
  PlanChoice choice;
  std::uint64_t number;
  tasks::Problem problem;
  bool sides_coincide;
  /// By their devices, or null for the host. Graphs keep their addresses.
  std::map<const codelets::Device*, Memory> spectra;
};

}  // namespace poolfft::detail
