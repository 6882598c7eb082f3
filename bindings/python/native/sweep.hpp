// A plan's calls over an array that has more axes than the plan.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <vector>

#include "any_plan.hpp"

namespace poolfft::python {

/// The first element of a NumPy array. The caller keeps the array alive.
inline std::byte* data_of(nanobind::handle array) {
  Py_buffer buffer{};
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nanobind::python_error{};
  auto* const data = static_cast<std::byte*>(buffer.buf);
  PyBuffer_Release(&buffer);
  return data;
}

struct Sweep {
  /// The first index and the one after the last, then the byte strides of the source and the destination.
  using Loop = std::array<Index, 4>;

  Direction direction;
  Norm norm;
  bool overwrites;
  std::vector<Loop> loops;

  /// `options` have this norm and `overwrites`.
  void run(const bindings::AnyPlan& plan, std::byte* from, std::byte* to, const CallOptions& options,
           std::size_t depth = 0) const {
    if (depth == loops.size()) {
      if (!plan.execute_directly(direction, from, to, norm, overwrites))
        plan.execute(direction, detail::Operand{from}, detail::Operand{to}, options);
      return;
    }
    const auto [first, end, from_stride, to_stride] = loops[depth];
    for (Index index = first; index < end; ++index) {
      run(plan, from + index * from_stride, to + index * to_stride, options, depth + 1);
      options.progress(0);  // No single call may be long enough to look for Ctrl-C.
    }
  }
};

}  // namespace poolfft::python
