// Where the grid lies between the steps of a call.
#pragma once

#include <vector>

#include "tasks/graph.hpp"
#include "tasks/route.hpp"

namespace poolfft::tasks {

/// How the arrays of a call relate.
enum class Aliasing {
  /// The source stays as it is, unless it is the destination and `Problem::sides_coincide()`.
  separate,
  /// As `separate`, but the source may be overwritten.
  disposable,
  /// One buffer holds both, in layouts that do not coincide.
  unlike,
};

struct Call {
  bool backward = false;
  Aliasing aliasing = Aliasing::separate;
  /// Only the last step writes to the caller's arrays.
  bool spares_arrays = false;
};

Value callers_value(const Side& side, Storage storage);

/// A value in one of the plan's arrays.
Value work_value(const Problem& problem, const Layout& layout, Index element_bytes,
                 Storage storage = Storage::work);

/// The source, the value after each leg but the last, and the destination. Intermediates go to the caller's
/// arrays wherever that is safe and costs no crossing.
std::vector<Value> place_values(const Problem& problem, const Route& route, const Call& call);

/// The size of a rank's workspace.
Index storage_bytes(const Graph& graph, int rank, Storage storage);

}  // namespace poolfft::tasks
