// Strided copies: between blocks or views, and between a batch and scratch.
#pragma once

#include <cstddef>

#include "codelets/cpu/batch.hpp"
#include "codelets/cpu/gap.hpp"
#include "tasks/tiling.hpp"

namespace poolfft::codelets {

struct ElementType {
  tasks::Precision precision = tasks::Precision::float64;
  bool real = false;

  [[nodiscard]] Index bytes() const {
    return Index{precision == tasks::Precision::float32 ? 4 : 8} * (real ? 1 : 2);
  }
};

/// Between blocks of one box, for elements of any size. Scaling needs to know their `precision`.
void copy_block(const tasks::Block& from, const tasks::Block& to, const tasks::AxisOrder& order,
                Index element_bytes, double scale = 1, tasks::Precision precision = {});

void gather(ElementType type, const BatchSide& from, LineRange lines, Sheet to);
void scatter(ElementType type, Sheet from, const BatchSide& to, LineRange lines, double scale);

/// The first element of each line.
void copy_firsts(ElementType type, const Sheet& from, const Sheet& to, Index lines);

/// Copies dense shortened lines to full ones of this length, with zeros in the gap. Each may be in place.
void open_gap(const Sheet& from, const Sheet& to, Gap gap, Index length, Index lines);
/// The reverse.
void close_gap(const Sheet& from, const Sheet& to, Gap gap, Index length, Index lines);

/// Zeroes the imaginary parts that are zero in the spectrum of any real line of this length.
void clear_redundant_parts(ElementType type, Sheet spectra, Index length, Index lines);

void copy_region(ElementType type, const Box& region, int contiguous_axis, tasks::View source,
                 tasks::View destination, double scale);

}  // namespace poolfft::codelets
