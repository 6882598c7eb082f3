// FFTW-MPI's problems, and where their values lie.
#pragma once

#include <fftw3.h>

#include "fftw/passes.hpp"
#include "fftw/transform.hpp"

namespace poolfft::fftw {

/// How the ranks share an array, along one of its first two axes.
struct Slabs {
  int split_axis = 0;
  /// Which of the two is slower in memory.
  int slow_axis = 0;
  /// The planes of each rank but the last ones. 0 stands for FFTW's default.
  Index block = 0;
};

struct SlabProblem {
  /// Its last axis is `howmany`. Its strides mean nothing.
  Problem problem;
  Slabs physical{};
  Slabs spectral{};
  bool is_transposition = false;

  [[nodiscard]] std::string description() const;
};

/// From the arguments of `fftw_mpi_plan_many_dft` and its like.
SlabProblem with_slabs(Problem problem, int rank, const Index* lengths, Index count, Index input_block,
                       Index output_block, const fftw_r2r_kind* kinds = nullptr);
SlabProblem with_transposition(Problem problem, Index rows, Index columns, Index count, Index input_block,
                               Index output_block);

/// A problem without an obstacle, as one rank sees it.
class RankSlabs {
 public:
  RankSlabs(SlabProblem slabs, int rank, int ranks);

  /// Null, or why the blocks are FFTW's to deal with.
  [[nodiscard]] const char* obstacle() const;
  [[nodiscard]] Transform::Arrays arrays() const;
  [[nodiscard]] std::vector<Pass> passes(bool is_on_one_node) const;
  /// What `Place::work` holds on the fullest rank.
  [[nodiscard]] Index work_bytes() const;

 private:
  /// The grid between two passes.
  struct Stage {
    Slabs slabs;
    bool is_physical;
    Place place;
  };

  [[nodiscard]] Index length_of(std::size_t axis, bool is_physical) const;
  /// The elements of the axes from `first` on, with the padding of real rows.
  [[nodiscard]] Index elements_from(std::size_t first, bool is_physical) const;
  /// This rank's part of the first two axes.
  [[nodiscard]] Box box_of(const Stage& stage) const;
  [[nodiscard]] Index stride_of(std::size_t axis, const Stage& stage) const;
  [[nodiscard]] Layout layout_of(const Stage& stage) const;
  [[nodiscard]] Pass pass_over(const std::vector<std::size_t>& transformed, const Stage& from,
                               const Stage& to) const;

  SlabProblem slabs_;
  int rank_;
  int ranks_;
};

}  // namespace poolfft::fftw
