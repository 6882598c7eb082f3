#include "bench/peers/fftw_workloads.hpp"

#include <algorithm>
#include <utility>

#include <poolfft/points.hpp>

#include "bench/harness/pages.hpp"
#include "bench/workloads/shift.hpp"
#include "bench/workloads/vortex_check.hpp"

namespace poolfft::bench {
namespace {

using namespace navier_stokes;

struct RowPlace {
  Index3 first;
  Index offset = 0;
};

/// In the order of memory, where a transposed spectrum has y as its slowest axis.
std::vector<RowPlace> rows_of(const Field& field) {
  std::vector<RowPlace> rows;
  Box starts = field.box;
  starts.shape[2] = 1;
  for (const Point point : Points{starts, field.strides, {1, 1, 1}})
    rows.push_back({point.index, point.offset});
  std::ranges::sort(rows, {}, &RowPlace::offset);
  return rows;
}

/// Members take runs of rows in turn, since rows beyond the 2/3 rule cost less than others.
template <class Visit>
void visit_in_parallel(ThreadPool& thread_pool, Index rows, const Visit& visit) {
  const Index run = std::max<Index>(1, rows / (16 * thread_pool.size()));
  thread_pool.run(thread_pool.size(), [&](int member) {
    for (Index first = member * run; first < rows; first += thread_pool.size() * run) {
      for (Index row = first; row < std::min(rows, first + run); ++row) visit(row);
    }
  });
}

std::shared_ptr<void> allocate(const Arena& arena, Index bytes) {
  std::shared_ptr<void> array;
  arena.job.agree([&] { array = allocate_pages(arena.problem, bytes); });
  return array;
}

class Transform final : public Contender {
 public:
  Transform(Traits traits, FftwTransforms transforms) : transforms_(std::move(transforms)) {
    traits_ = std::move(traits);
    traits_.input = {transforms_.input.get(), transforms_.physical.box, transforms_.physical.strides};
    traits_.output = {transforms_.output.get(), transforms_.spectrum.box, transforms_.spectrum.strides};
  }

  void forward() override { transforms_.forward(traits_.input.data, traits_.output.data); }

 private:
  FftwTransforms transforms_;
};

class Convolution final : public Contender {
 public:
  Convolution(const Arena& arena, Traits traits, FftwTransforms transforms)
      : thread_pool_(arena.thread_pool),
        transforms_(std::move(transforms)),
        rows_(rows_of(transforms_.spectrum)),
        factors_(arena.problem.shape) {
    const Field& physical = transforms_.physical;
    traits_ = std::move(traits);
    traits_.check = std::make_unique<ShiftCheck>(
        arena.job, arena.problem, Field{transforms_.input.get(), physical.box, physical.strides},
        Field{transforms_.output.get(), physical.box, physical.strides});
  }

  void forward() override {
    auto* const modes = static_cast<Complex*>(transforms_.output.get());
    transforms_.forward(transforms_.input.get(), modes);
    visit_in_parallel(thread_pool_, std::ssize(rows_), [&](Index row) {
      factors_.multiply(modes + rows_[row].offset, rows_[row].first, transforms_.spectrum.box.shape[2]);
    });
    transforms_.backward(modes);
  }

 private:
  ThreadPool& thread_pool_;
  FftwTransforms transforms_;
  std::vector<RowPlace> rows_;
  ShiftFactors factors_;
};

/// Only the six arrays of the transforms have their full size. RK4's state holds just the modes within the
/// 2/3 rule, and one pass between the transforms does all that is spectral.
class TaylorGreen final : public Contender {
 public:
  TaylorGreen(const Arena& arena, Traits traits, FftwTransforms transforms)
      : thread_pool_(arena.thread_pool),
        shape_(arena.problem.shape),
        transforms_(std::move(transforms)),
        physical_rows_(rows_of(transforms_.physical)),
        spectral_rows_(rows_of(transforms_.spectrum)) {
    arrays_[0] = transforms_.output;
    for (int array = 1; array < 6; ++array) arrays_[array] = allocate(arena, transforms_.bytes);
    lay_out_modes(arena);
    traits_ = std::move(traits);
    traits_.check = std::make_unique<VortexCheck>(arena.job, shape_, modes_);
  }

  void forward() override {
    for (int stage = 0; stage < stages; ++stage) {
      for (const std::shared_ptr<void>& array : arrays_) transforms_.backward(array.get());
      visit_in_parallel(thread_pool_, std::ssize(physical_rows_), [&](Index row) {
        const auto at = [&](int array) { return data<double>(array) + physical_rows_[row].offset; };
        cross({at(0), at(1), at(2)}, {at(3), at(4), at(5)}, shape_[2]);
      });
      for (int array = 3; array < 6; ++array) transforms_.forward(data<void>(array), data<void>(array));
      visit_in_parallel(thread_pool_, std::ssize(modes_), [&](Index row) {
        advance(modes_[row], stage, shape_.product());
        for (int array = 0; array < 6; ++array) {
          Complex* const first = data<Complex>(array) + spectral_rows_[row].offset;
          std::fill(first + modes_[row].length, first + transforms_.spectrum.box.shape[2], 0);
        }
      });
    }
  }

 private:
  template <class T>
  [[nodiscard]] T* data(int array) const {
    return static_cast<T*>(arrays_[array].get());
  }

  void lay_out_modes(const Arena& arena) {
    Index count = 0;
    for (const RowPlace& place : spectral_rows_) {
      const Index3 k{wavenumber(place.first[0], shape_[0]), wavenumber(place.first[1], shape_[1]), 0};
      const bool is_kept =
          std::abs(k[0]) <= highest_wavenumber(shape_[0]) && std::abs(k[1]) <= highest_wavenumber(shape_[1]);
      count += modes_.emplace_back(ModeRow{k, is_kept ? highest_wavenumber(shape_[2]) + 1 : 0}).length;
    }
    state_ = allocate(arena, 9 * count * Index{sizeof(Complex)});
    auto* next = static_cast<Complex*>(state_.get());
    for (std::size_t row = 0; row < modes_.size(); next += modes_[row++].length) {
      for (int c = 0; c < 3; ++c) {
        modes_[row].velocity[c] = next + c * count;
        modes_[row].start[c] = next + (3 + c) * count;
        modes_[row].sum[c] = next + (6 + c) * count;
        modes_[row].copy[c] = data<Complex>(c) + spectral_rows_[row].offset;
        modes_[row].work[c] = data<Complex>(3 + c) + spectral_rows_[row].offset;
      }
    }
  }

  ThreadPool& thread_pool_;
  Index3 shape_;
  FftwTransforms transforms_;
  std::vector<RowPlace> physical_rows_;
  std::vector<RowPlace> spectral_rows_;
  /// One for each spectral row, and empty beyond the 2/3 rule.
  std::vector<ModeRow> modes_;
  /// The velocity and the vorticity.
  std::array<std::shared_ptr<void>, 6> arrays_;
  std::shared_ptr<void> state_;
};

}  // namespace

FftwTransforms allocate_fftw_arrays(const Arena& arena, Index bytes, const Field& physical,
                                    const Field& spectrum) {
  const bool in_place = arena.problem.in_place || arena.problem.workload == Workload::taylor_green;
  const std::shared_ptr<void> output = allocate(arena, bytes);
  return {bytes, physical, spectrum, in_place ? output : allocate(arena, bytes), output};
}

std::unique_ptr<Contender> make_fftw_workload(const Arena& arena, Contender::Traits traits,
                                              FftwTransforms transforms) {
  if (arena.problem.workload == Workload::transform)
    return std::make_unique<Transform>(std::move(traits), std::move(transforms));
  if (arena.problem.workload == Workload::convolution)
    return std::make_unique<Convolution>(arena, std::move(traits), std::move(transforms));
  return std::make_unique<TaylorGreen>(arena, std::move(traits), std::move(transforms));
}

}  // namespace poolfft::bench
