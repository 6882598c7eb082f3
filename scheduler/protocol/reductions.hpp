// Combines what the tasks of a stage have found: in order of tasks, and then over a binomial tree of ranks.
#pragma once

#include <span>
#include <vector>

#include "scheduler/pool/gates.hpp"
#include "scheduler/protocol/messages.hpp"

namespace poolfft::scheduler {

/// What leaves any number as it is.
double neutral_element(tasks::Combination combination);
/// NaN wins.
double combine(tasks::Combination combination, double a, double b);

/// All ranks get the same bits, whatever the order of tasks and messages.
class Reductions {
 public:
  /// The result of a stage goes to `totals[stage.node]`.
  Reductions(const Pool& pool, std::span<ReducedValues> totals);

  void hear(int peer, const PartialResult& message);
  /// True if it did anything.
  bool advance(Gates& gates, Transport& transport);
  [[nodiscard]] bool is_done() const { return pending_.empty(); }

 private:
  struct Pending {
    int stage = 0;
    std::vector<std::optional<ReducedValues>> from_children;
    bool is_passed_up = false;
    std::optional<ReducedValues> total;
  };

  [[nodiscard]] ReducedValues of_subtree(const Pending& pending) const;

  const Pool& pool_;
  std::span<ReducedValues> totals_;
  int parent_;
  std::vector<int> children_;
  std::vector<Pending> pending_;
};

}  // namespace poolfft::scheduler
