#include "fftw/mpi/slabs.hpp"

#include <algorithm>

namespace poolfft::fftw {
namespace {

// From fftw3-mpi.h.
constexpr unsigned scrambled = 3U << 27U;
constexpr unsigned transposed_input = 1U << 29U;
constexpr unsigned transposed_output = 1U << 30U;

Index divide_up(Index value, Index unit) { return (value - 1) / unit + 1; }

}  // namespace

std::string SlabProblem::description() const {
  std::string text = problem.description();
  if (is_transposition) text.replace(text.find("real to real"), 12, "transpose");
  return text + ((problem.flags & transposed_input) != 0 ? ", transposed in" : "") +
         ((problem.flags & transposed_output) != 0 ? ", transposed out" : "") + ", MPI";
}

SlabProblem with_slabs(Problem problem, int rank, const Index* lengths, Index count, Index input_block,
                       Index output_block, const fftw_r2r_kind* kinds) {
  if (!problem.accepts_rank(rank)) return {problem};
  for (int axis = 0; axis < rank; ++axis) {
    problem.add_axis(lengths[axis], 0, 0, axis == rank - 1,
                     kinds != nullptr ? static_cast<int>(kinds[axis]) : 0);
    // FFTW drops such axes, and may then transpose others.
    if (lengths[axis] == 1) problem.obstacle = "an axis of one point";
  }
  problem.add_batch(count, 0, 0);
  const int input_axis = (problem.flags & transposed_input) != 0 ? 1 : 0;
  const int output_axis = (problem.flags & transposed_output) != 0 ? 1 : 0;
  Slabs physical{input_axis, input_axis, input_block};
  Slabs spectral{output_axis, output_axis, output_block};
  if (problem.kind == Kind::complex_to_real) std::swap(physical, spectral);
  if (rank < 2) problem.obstacle = "one dimension on ranks";
  if ((problem.flags & scrambled) != 0) problem.obstacle = "scrambled order";
  if (problem.is_real() && physical.split_axis == 1) problem.obstacle = "transposed reals";
  return {problem, physical, spectral};
}

SlabProblem with_transposition(Problem problem, Index rows, Index columns, Index count, Index input_block,
                               Index output_block) {
  problem.add_axis(rows, 0, 0, false, FFTW_REDFT10);
  problem.add_axis(columns, 0, 0, true, FFTW_REDFT10);
  problem.add_batch(count, 0, 0);
  if ((problem.flags & scrambled) != 0) problem.obstacle = "scrambled order";
  // Here the flags swap the axes only within each rank.
  return {problem,
          {0, (problem.flags & transposed_input) != 0 ? 1 : 0, input_block},
          {1, (problem.flags & transposed_output) != 0 ? 0 : 1, output_block},
          true};
}

RankSlabs::RankSlabs(SlabProblem slabs, int rank, int ranks)
    : slabs_(std::move(slabs)), rank_(rank), ranks_(ranks) {
  for (Slabs* side : {&slabs_.physical, &slabs_.spectral}) {
    const Index length = length_of(side->split_axis, false);
    side->block = side->block == 0 ? divide_up(length, ranks) : std::min(side->block, length);
  }
}

const char* RankSlabs::obstacle() const {
  for (const Slabs& side : {slabs_.physical, slabs_.spectral}) {
    if (side.block < 1 || divide_up(length_of(side.split_axis, false), side.block) > ranks_)
      return "too few ranks for its blocks";
  }
  // FFTW 3.3.10 then runs its last step on the wrong number of planes, so that there is no result to match.
  const bool has_two_blocks =
      slabs_.spectral.split_axis == 0 && slabs_.spectral.block != slabs_.physical.block;
  return slabs_.problem.kind == Kind::complex_to_real && has_two_blocks ? "blocks that differ" : nullptr;
}

Index RankSlabs::length_of(std::size_t axis, bool is_physical) const {
  const Axis& own = slabs_.problem.axes[axis];
  return is_physical ? own.length : own.spectral_length();
}

Index RankSlabs::elements_from(std::size_t first, bool is_physical) const {
  Index elements = 1;
  for (std::size_t axis = first; axis < slabs_.problem.axes.size(); ++axis)
    elements *= length_of(axis, false) * (is_physical && slabs_.problem.axes[axis].is_halved ? 2 : 1);
  return elements;
}

Box RankSlabs::box_of(const Stage& stage) const {
  Box box{{}, {length_of(0, stage.is_physical), length_of(1, stage.is_physical), 1}};
  const int axis = stage.slabs.split_axis;
  box.start[axis] = std::min(box.shape[axis], rank_ * stage.slabs.block);
  box.shape[axis] = std::min(stage.slabs.block, box.shape[axis] - box.start[axis]);
  return box;
}

Index RankSlabs::stride_of(std::size_t axis, const Stage& stage) const {
  const Index inner = elements_from(std::max<std::size_t>(axis + 1, 2), stage.is_physical);
  if (axis != static_cast<std::size_t>(stage.slabs.slow_axis)) return inner;
  if (stage.is_physical && slabs_.problem.axes[1].is_halved) return elements_from(1, true);
  return inner * box_of(stage).shape[1 - axis];
}

Layout RankSlabs::layout_of(const Stage& stage) const {
  const Problem& problem = slabs_.problem;
  Layout layout{{}, stage.is_physical ? problem.physical_bytes() : problem.spectral_bytes()};
  for (std::size_t axis = 0; axis < problem.axes.size(); ++axis) {
    layout.extents.push_back({axis < 2 ? box_of(stage).shape[axis] : length_of(axis, stage.is_physical),
                              stride_of(axis, stage) * layout.element_bytes});
  }
  return layout;
}

Transform::Arrays RankSlabs::arrays() const {
  Transform::Arrays arrays{layout_of({slabs_.physical, true, Place::input}),
                           layout_of({slabs_.spectral, false, Place::output})};
  if (slabs_.problem.kind == Kind::complex_to_real) std::swap(arrays.input, arrays.output);
  // No `fftw_mpi_local_size` exceeds a block along either axis, of the host's size or the default one.
  const std::array lengths{length_of(0, false), length_of(1, false)};
  for (const int axis : {0, 1}) {
    Index block = divide_up(lengths[axis], ranks_);
    for (const Slabs& side : {slabs_.physical, slabs_.spectral})
      block = std::max(block, side.split_axis == axis ? side.block : 0);
    arrays.room_bytes = std::max(arrays.room_bytes, block * lengths[1 - axis] * elements_from(2, false) *
                                                        slabs_.problem.spectral_bytes());
  }
  return arrays;
}

Index RankSlabs::work_bytes() const {
  return slabs_.physical.block * length_of(1 - slabs_.physical.split_axis, false) * elements_from(2, false) *
         slabs_.problem.spectral_bytes();
}

Pass RankSlabs::pass_over(const std::vector<std::size_t>& transformed, const Stage& from,
                          const Stage& to) const {
  const auto axis_at = [&](std::size_t index) {
    const Axis& own = slabs_.problem.axes[index];
    const bool is_transformed = std::ranges::count(transformed, index) > 0;
    return Axis{length_of(index, from.is_physical), stride_of(index, from), stride_of(index, to),
                is_transformed ? own.kind : AxisKind::none, own.is_halved && from.is_physical};
  };
  const auto all_after = [&](std::size_t index) { return Axis{elements_from(index + 1, false), 1, 1}; };
  std::array<Axis, 3> axes{axis_at(0), axis_at(1), all_after(1)};
  Box source = box_of(from);
  Box destination = box_of(to);
  const std::size_t last = transformed.empty() ? 0 : std::ranges::max(transformed);
  if (last == 2 && transformed.size() > 1) {
    axes[2] = axis_at(2);
  } else if (last >= 2) {
    // All axes before this one count as one, along which each rank has a range.
    const int split = from.slabs.split_axis;
    const Index lines = length_of(1 - split, false) * elements_from(2, false) / elements_from(last, false);
    axes = {Axis{length_of(split, false) * lines, elements_from(last, from.is_physical),
                 elements_from(last, false)},
            axis_at(last), all_after(last)};
    source =
        destination = {{source.start[split] * lines, 0, 0}, {source.shape[split] * lines, axes[1].length, 1}};
    destination.shape[1] = axes[1].spectral_length();
  }
  source.shape[2] = axes[2].length;
  destination.shape[2] = axes[2].spectral_length();
  Pass pass{slabs_.problem, axes, from.place, to.place};
  pass.options.input = source;
  pass.options.output = destination;
  return pass;
}

std::vector<Pass> RankSlabs::passes(bool is_on_one_node) const {
  const Stage input{slabs_.physical, true, Place::input};
  const Stage work{slabs_.physical, false, Place::work};
  const Stage output{slabs_.spectral, false, Place::output};
  const std::size_t dimensions = slabs_.problem.axes.size() - 1;
  const bool is_one_grid = dimensions == 3 && slabs_.problem.axes.back().length == 1;
  const auto split = static_cast<std::size_t>(slabs_.physical.split_axis);

  std::vector<Pass> passes;
  if (slabs_.is_transposition) {
    passes.push_back(pass_over({}, input, output));
    passes[0].purpose = detail::Purpose::redistribution;
  } else if (is_one_grid && (!is_on_one_node || slabs_.physical.split_axis == slabs_.spectral.split_axis)) {
    // One plan hides its messages behind all of the arithmetic.
    passes.push_back(pass_over({0, 1, 2}, input, output));
  } else {
    // The ranks of a node map each other's work arrays, so that the last pass reads them without a copy.
    if (is_one_grid) passes.push_back(pass_over({1 - split, 2}, input, work));
    for (std::size_t axis = dimensions - 1; axis > 0 && !is_one_grid; --axis)
      passes.push_back(pass_over({axis == 1 ? 1 - split : axis}, passes.empty() ? input : work, work));
    passes.push_back(pass_over({split}, work, output));
  }
  orient(passes, slabs_.problem.kind);
  return passes;
}

}  // namespace poolfft::fftw
