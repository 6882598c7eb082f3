// poolfft's contenders for the workloads beyond one transform.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <string>

#include <poolfft/plan.hpp>

#include "bench/harness/contender.hpp"
#include "bench/harness/stopwatch.hpp"

namespace poolfft::bench {

class PoolfftContender : public Contender {
 public:
  /// Of this rank's arrays.
  [[nodiscard]] virtual Index array_bytes() const = 0;
  [[nodiscard]] virtual Index workspace_bytes() const = 0;
  /// Collective.
  [[nodiscard]] virtual Boxes suggest_boxes() const = 0;
};

inline constexpr int fields_in_a_batch = 8;

using MakeWorkload = std::unique_ptr<PoolfftContender>(const Job& job, const Runtime& runtime,
                                                       const Problem& problem, const std::string& name);
MakeWorkload make_convolution;
MakeWorkload make_taylor_green;
MakeWorkload make_batch;
/// The fields of a batch, each in a call of its own.
MakeWorkload make_single_calls;
/// A transform that is not plain.
MakeWorkload make_on_layout;

/// A contender with one plan, and arrays from it.
template <class T>
class PlannedWorkload : public PoolfftContender {
 public:
  [[nodiscard]] std::optional<Statistics> statistics() const override { return plan_.statistics(); }
  [[nodiscard]] Index array_bytes() const final { return array_bytes_; }
  [[nodiscard]] Index workspace_bytes() const final { return plan_.workspace_bytes(); }
  [[nodiscard]] Boxes suggest_boxes() const final { return plan_.suggest_boxes(); }

 protected:
  PlannedWorkload(const Runtime& runtime, const Index3& shape, const PlanOptions& options,
                  const std::string& name, const std::string& method, const Stopwatch& planning = {})
      : plan_(runtime, shape, options) {
    traits_.planning_seconds = planning.seconds();
    traits_.name = name;
    traits_.runs_on_thread_pool = false;
    traits_.configuration =
        fmt::format("{}, {}{}{}", version(), runtime.info().policy, method.empty() ? "" : ", ", method);
  }

  [[nodiscard]] const Plan<T>& plan() const { return plan_; }
  /// These two add to `array_bytes`.
  void count_bytes(Index bytes) { array_bytes_ += bytes; }
  template <class Storage>
  Storage counted(Storage array) {
    count_bytes(array.size() * Index{sizeof *array.data()});
    return array;
  }

 private:
  Plan<T> plan_;
  Index array_bytes_ = 0;
};

}  // namespace poolfft::bench
