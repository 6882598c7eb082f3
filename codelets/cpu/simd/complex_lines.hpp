// Complex lines, as the other kinds build on them.
#pragma once

#include <cstddef>

#include "codelets/cpu/line_transform.hpp"
#include "codelets/cpu/simd/lookahead.hpp"

namespace poolfft::codelets::simd {

class ComplexLines : public LineTransform {
 public:
  /// Fewer lines than this leave lanes idle.
  [[nodiscard]] virtual Index lines_at_once() const = 0;

  /// How often each value passes through a kernel.
  [[nodiscard]] virtual Index passes() const = 0;

  /// As `run`, for lines whose elements adjoin, and with the caller's lookahead.
  virtual void run_dense(const Sheet& from, const Sheet& to, Index lines, double scale, std::byte* scratch,
                         Lookahead& lookahead) const = 0;
};

/// Those with one line in each lane.
class LaneLines : public ComplexLines {
 public:
  /// In place, for lines that adjoin in scratch. It also transforms the idle lanes of the last vector.
  virtual void run_in_tile(const Sheet& tile, Index lines, double scale, std::byte* scratch,
                           Lookahead& lookahead) const = 0;
};

}  // namespace poolfft::codelets::simd
