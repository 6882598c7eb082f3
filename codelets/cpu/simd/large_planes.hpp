// Complex planes that outgrow the second cache.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "codelets/cpu/options.hpp"
#include "codelets/cpu/simd/complex_lines.hpp"
#include "codelets/cpu/simd/pass_sequence.hpp"

namespace poolfft::codelets::simd {

/// Transforming the rows also puts them in digit-reversed order. The passes down the columns can then run in
/// place and over long rows, which the hardware fetches well, and no work area crowds the cache.
class LargePlanes {
 public:
  /// Null unless that pays. Its bits are those of the rows' lines, and then of lines across with
  /// `column_radices()`.
  static std::unique_ptr<LargePlanes> make(const Kernels& kernels, const tasks::Operation& operation,
                                           const CpuOptions& options);
  LargePlanes(const Kernels& kernels, const tasks::Step& rows, const tasks::Step& columns,
              const CpuOptions& options);

  [[nodiscard]] const Radices& column_radices() const { return columns_.radices(); }
  [[nodiscard]] Index scratch_bytes() const { return row_scratch() + rows_->scratch_bytes(); }

  /// False, with nothing done, unless each view has the plane in one block, and in dense rows.
  [[nodiscard]] bool run(const Box& plane, tasks::View source, tasks::View destination, double scale,
                         std::byte* scratch) const;

 private:
  /// Rows move in cycles. The first of each waits in scratch until the last has left its place.
  struct Move {
    Index row = 0;
    bool starts_cycle = false;
    bool ends_cycle = false;
  };

  void transform_rows(const Sheet& from, const Sheet& to, std::byte* scratch) const;
  void transform_columns(const Sheet& plane, double scale, std::byte* scratch) const;

  // Scratch holds the waiting row, tables, and then what the rows' transform needs.
  [[nodiscard]] Index tables() const { return round_up(row_bytes_, cache_line_bytes); }
  [[nodiscard]] Index row_scratch() const;

  const Kernels& kernels_;
  int row_axis_;
  int column_axis_;
  Index row_bytes_;
  std::unique_ptr<ComplexLines> rows_;
  PassSequence columns_;
  std::vector<Move> moves_;
};

}  // namespace poolfft::codelets::simd
