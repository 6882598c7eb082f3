// What the C interface's opaque handles hold.
#pragma once

#include <poolfft.h>

#include <string>
#include <vector>

#include <poolfft/graph.hpp>
#include <poolfft/plan.hpp>
#include <poolfft/runtime.hpp>

#include "any_plan.hpp"

namespace poolfft::c {

using bindings::AnyPlan;

poolfft_layout layout_of(const AnyPlan& plan, bool is_output);

/// Throws for what is neither side.
bool is_output(poolfft_side side);

}  // namespace poolfft::c

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct poolfft_runtime {
  poolfft::Runtime runtime;
};

struct poolfft_plan {
  poolfft::c::AnyPlan plan;
  decltype(poolfft::CallOptions::reload) reload{};
};

struct poolfft_graph {
  poolfft::Runtime runtime;
  poolfft::Graph graph{runtime};
  std::vector<poolfft::Reduction> reductions{};
};

struct poolfft_future {
  poolfft::Future future;
};

struct poolfft_statistics {
  poolfft::Statistics statistics;
  mutable std::string json{};
};
// NOLINTEND(readability-identifier-naming)
