#include "fftw/mpi/distributed_transform.hpp"

#include <mutex>
#include <numeric>

#include "fftw/rule.hpp"
#include "fftw/runtimes.hpp"
#include "fftw/settings.hpp"

namespace poolfft::fftw {
namespace {

/// One for all plans on a communicator, as large as the largest needs.
class WorkArray {
 public:
  /// Collective.
  void reserve(const Runtime& runtime, Index bytes) {
    if (bytes <= bytes_) return;
    constexpr Index row = 512;
    const Index rows = (bytes - 1) / (row * Index{sizeof(double)}) + 1;
    const Box own{{runtime.rank(), 0, 0}, {1, rows, row}};
    array_ = Redistribution<double>{runtime, {runtime.ranks(), rows, row}, {.input = own, .output = own}}
                 .make_input();
    bytes_ = bytes;
  }
  [[nodiscard]] void* data() const { return array_.data(); }

 private:
  Array<double> array_;
  Index bytes_ = 0;
};

/// What the plans on one of the host's communicators share.
struct SharedRuntime {
  SharedRuntime(const Communicator& communicator, int wanted)
      : workers(wanted),
        runtime(start_runtime(wanted,
                              [&](const RuntimeOptions& options) {
                                return Runtime{communicator.handle(), options};
                              })),
        is_on_one_node(runtime.info().nodes == 1) {}

  static std::shared_ptr<SharedRuntime> of(const Communicator& communicator, int wanted) {
    std::shared_ptr<void>& attachment = communicator.attachment();
    if (!communicator.all_of(attachment && static_cast<SharedRuntime*>(attachment.get())->workers == wanted))
      attachment = std::make_shared<SharedRuntime>(communicator, wanted);
    return std::static_pointer_cast<SharedRuntime>(attachment);
  }

  int workers;
  Runtime runtime;
  bool is_on_one_node;
  std::mutex mutex;
  /// It goes with the last plan.
  std::weak_ptr<WorkArray> work;
};

class DistributedTransform final : public Transform {
 public:
  DistributedTransform(const RankSlabs& slabs, const Communicator& communicator, int workers)
      : shared_(SharedRuntime::of(communicator, workers)),
        passes_(slabs.passes(shared_->is_on_one_node)),
        arrays_(slabs.arrays()),
        // The host may free its communicator before the plan.
        for_checks_(settings().checks ? communicator.duplicate() : nullptr) {
    const std::lock_guard lock{shared_->mutex};
    plans_.reserve(passes_.size());
    for (const Pass& pass : passes_) plans_.push_back(pass.plan(shared_->runtime));
    if (passes_.size() == 1) return;
    work_ = shared_->work.lock();
    if (!communicator.all_of(work_ != nullptr)) shared_->work = work_ = std::make_shared<WorkArray>();
    work_->reserve(shared_->runtime, slabs.work_bytes());
  }

  bool execute(void* input, void* output) override {
    const std::lock_guard lock{shared_->mutex};
    const auto operand = [&](Place place) {
      return detail::Operand{place == Place::work ? work_->data() : place == Place::input ? input : output};
    };
    try {
      for (std::size_t index = 0; index < passes_.size(); ++index) {
        const Pass& pass = passes_[index];
        plans_[index].execute(pass.direction, operand(pass.from), operand(pass.to), {});
        plans_[index].refuse_recovery();
      }
    } catch (const Error& error) {
      // All ranks refuse a pass before it writes, and only the last pass writes to the host's arrays.
      if (error.kind() != ErrorKind::failure) return false;
      throw;
    }
    return true;
  }

  [[nodiscard]] const Arrays& arrays() const override { return arrays_; }
  [[nodiscard]] int workers() const override { return shared_->runtime.workers(); }

  [[nodiscard]] std::array<double, 2> sum(const std::array<double, 2>& values) const override {
    std::array<double, 2> sums{};
    std::ranges::transform(values, sums.begin(), [&](double value) {
      const std::vector<double> all = for_checks_->all_gather(value);
      return std::accumulate(all.begin(), all.end(), 0.0);
    });
    return sums;
  }

 private:
  std::shared_ptr<SharedRuntime> shared_;
  std::vector<Pass> passes_;
  Arrays arrays_;
  std::shared_ptr<const Communicator> for_checks_;
  std::vector<bindings::AnyPlan> plans_;
  std::shared_ptr<WorkArray> work_;
};

const char* doubt_on_ranks(const SlabProblem& slabs, int ranks) {
  if (slabs.is_transposition) return "only a transpose";
  if (const char* const doubt = doubt_about_size(slabs.problem)) return doubt;
  // The ranks agree before and after each pass.
  if (slabs.problem.points() < std::max(0x1p18, 0x1p15 * ranks)) return "small";
  // Only the contiguous axis matters, which is the last that has any length.
  Problem dense = slabs.problem;
  if (dense.axes.back().length == 1) dense.axes.pop_back();
  dense.axes.back().physical_stride = dense.axes.back().spectral_stride = 1;
  return doubt_about_layout(dense);
}

}  // namespace

Choice choose_distributed(const SlabProblem& slabs, HostCommunicator ranks) {
  if (!host_has_our_mpi()) return {nullptr, "another MPI"};
  const Problem& problem = slabs.problem;
  if (const char* const obstacle = slabs.is_transposition ? problem.obstacle : obstacle_in_lengths(problem))
    return {nullptr, obstacle};
  if (problem.points() > 0x1p50) return {nullptr, "too large"};

  const Communicator communicator{ranks};
  const RankSlabs own{slabs, communicator.rank(), communicator.size()};
  if (const char* const obstacle = own.obstacle()) return {nullptr, obstacle};
  const int workers = wanted_workers(problem.precision);
  const char* const doubt =
      settings().share == Share::all ? nullptr : doubt_on_ranks(slabs, communicator.size());
  // Processors and threads may differ between ranks.
  if (!communicator.all_of(doubt == nullptr))
    return {nullptr, doubt != nullptr ? doubt : "another rank's choice"};
  return {std::make_unique<DistributedTransform>(own, communicator, workers)};
}

}  // namespace poolfft::fftw
