#include "codelets/cpu/simd/large_planes.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "codelets/cpu/simd/lines.hpp"

namespace poolfft::codelets::simd {
namespace {

bool is_plain(const tasks::Step& step) {
  return !step.is_shortened() &&
         (step.kind == tasks::LineKind::forward || step.kind == tasks::LineKind::backward);
}

/// A butterfly in place should find its rows still in the first cache when it stores them.
Radices radices_in_place(const Kernels& kernels, Index length) {
  constexpr int ways = 8;
  return radices_across(kernels, length, ways);
}

}  // namespace

std::unique_ptr<LargePlanes> LargePlanes::make(const Kernels& kernels, const tasks::Operation& operation,
                                               const CpuOptions& options) {
  const std::vector<tasks::Step>& steps = operation.steps;
  if (steps.size() != 2 || !std::ranges::all_of(steps, is_plain) ||
      !operation.transforms(options.contiguous_axis))
    return nullptr;
  const bool rows_come_first = steps[0].axis == options.contiguous_axis;
  const tasks::Step& rows = steps[rows_come_first ? 0 : 1];
  const tasks::Step& columns = steps[rows_come_first ? 1 : 0];
  // Rows go one by one, so short ones would cost more in calls. In place, no vector may overlap another.
  constexpr Index shortest_row_bytes = 2048;
  const Index row_bytes = rows.length * kernels.element_bytes;
  const Radices radices = radices_in_place(kernels, columns.length);
  if (row_bytes * columns.length < options.l2_bytes || row_bytes < shortest_row_bytes ||
      rows.length % kernels.lanes != 0 || rows.length > longest_line_along ||
      columns.length > longest_line_across || radices_along(kernels, rows.length).radices.empty() ||
      radices.size() < 2 || convolves(radices.front())) {
    return nullptr;
  }
  return std::make_unique<LargePlanes>(kernels, rows, columns, options);
}

LargePlanes::LargePlanes(const Kernels& kernels, const tasks::Step& rows, const tasks::Step& columns,
                         const CpuOptions& options)
    : kernels_(kernels),
      row_axis_(rows.axis),
      column_axis_(columns.axis),
      row_bytes_(rows.length * kernels.element_bytes),
      rows_(make_along_lines(kernels, rows, options)),
      columns_(kernels, radices_in_place(kernels, columns.length),
               columns.kind == tasks::LineKind::backward) {
  std::vector<Index> row_for(columns.length);
  for (Index row = 0; row < columns.length; ++row) row_for[columns_.source_slot(row)] = row;
  std::vector<bool> has_moved(columns.length);
  for (Index first = 0; first < columns.length; ++first) {
    for (Index row = first; !has_moved[row]; row = row_for[row]) {
      has_moved[row] = true;
      const bool stays = row_for[row] == row;
      moves_.push_back({row, row == first && !stays, row_for[row] == first && !stays});
    }
  }
}

Index LargePlanes::row_scratch() const {
  const Index stretches = 2 * columns_.length() * Index{sizeof(Lookahead::Stretch)};
  return tables() +
         round_up(std::max(stretches, columns_.work_table_bytes() + columns_.length() * Index{sizeof(Index)}),
                  cache_line_bytes);
}

bool LargePlanes::run(const Box& plane, tasks::View source, tasks::View destination, double scale,
                      std::byte* scratch) const {
  const auto rows_in = [&](tasks::View view) -> std::optional<Sheet> {
    for (const tasks::Block& block : view) {
      if (intersection(block.box, plane) == plane && block.strides[row_axis_] == kernels_.element_bytes)
        return Sheet{block.at(plane.start), kernels_.element_bytes, block.strides[column_axis_]};
    }
    return std::nullopt;
  };
  const std::optional<Sheet> from = rows_in(source);
  const std::optional<Sheet> to = rows_in(destination);
  if (!from || !to) return false;
  transform_rows(*from, *to, scratch);
  transform_columns(*to, scale, scratch);
  return true;
}

void LargePlanes::transform_rows(const Sheet& from, const Sheet& to, std::byte* scratch) const {
  constexpr Index lead_bytes = Index{8} << 10;
  Lookahead lookahead{reinterpret_cast<Lookahead::Stretch*>(scratch + tables())};
  const Index lead = std::min(divide_up(lead_bytes, row_bytes_), columns_.length());
  for (const Move& move : std::span{moves_}.subspan(lead)) {
    lookahead.add(from.data, move.row * from.line_stride, row_bytes_);
    if (to.data != from.data) lookahead.add(to.data, move.row * to.line_stride, row_bytes_);
  }
  lookahead.start(rows_->passes() * (std::ssize(moves_) - lead) * row_bytes_);

  const Sheet waiting{scratch, kernels_.element_bytes, row_bytes_};
  for (const Move& move : moves_) {
    rows_->run_dense(from.from_line(move.row),
                     move.starts_cycle ? waiting : to.from_line(columns_.source_slot(move.row)), 1, 1,
                     scratch + row_scratch(), lookahead);
    if (move.ends_cycle) std::memcpy(to.from_line(move.row).data, waiting.data, row_bytes_);
  }
}

void LargePlanes::transform_columns(const Sheet& plane, double scale, std::byte* scratch) const {
  auto* const offsets = reinterpret_cast<Index*>(scratch + tables());
  columns_.write_work_table(offsets, [&](Index position) { return position * plane.line_stride; });
  Index* const last_offsets = offsets + std::ssize(columns_.radices()) * columns_.length();
  for (Index row = 0; row < columns_.length(); ++row)
    last_offsets[columns_.destination_slot(row)] = row * plane.line_stride;
  const Rows rows{plane.data, offsets, row_bytes_ - kernels_.vector_bytes()};
  Lookahead none;
  columns_.run({.source = rows,
                .work = rows,
                .destination = {rows.base, last_offsets, rows.last_column},
                .vectors = row_bytes_ / kernels_.vector_bytes(),
                .scale = scale,
                .has_work_table = true},
               none);
}

}  // namespace poolfft::codelets::simd
