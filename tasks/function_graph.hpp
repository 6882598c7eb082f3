// The graph of a user's function, with the transforms that bring it fields and take them back.
#pragma once

#include <optional>
#include <vector>

#include "tasks/grain.hpp"
#include "tasks/problem.hpp"

namespace poolfft::tasks {

struct FunctionWork {
  struct Array {
    Index element_bytes = 0;
    bool is_written = false;
  };
  /// The side of the problem that the function works on.
  bool is_on_output = false;
  /// Fields that come from the other side, and fields that go there. They share the function's first views.
  int inputs = 0;
  int outputs = 0;
  /// These have the boxes and element strides of the function's side.
  std::vector<Array> arrays{};
  bool stays_home = true;
  /// Tiles hold whole lines along it. Where the side's boxes do not, all is moved to boxes that do,
  /// and elements must have 4, 8 or 16 bytes.
  std::optional<int> whole_axis{};
  int reduced_values = 0;
  Combination combination = Combination::sum;
};

/// Its arguments are the inputs, the outputs and the arrays. An output may be an input too. Where it can, one
/// task does the last steps of the inputs, the function and the first steps of the outputs.
Graph build_function(const Problem& problem, const FunctionWork& work, const Tuning& tuning);

}  // namespace poolfft::tasks
