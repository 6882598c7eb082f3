// The floor between nodes: a slab transform's arithmetic, and then a bare exchange of its bytes. Nothing is
// packed, so the result is no spectrum.
#include <algorithm>
#include <array>

#include <poolfft/plan.hpp>

#include "bench/harness/element_type.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

/// TCP is fastest with pieces of 0.5 to 2 MiB.
constexpr Index piece_bytes = Index{1} << 20;

/// One process, with the same workers and kernels, and none of what is meant for the job as a whole.
Runtime local_runtime(const Arena& arena) {
  RuntimeOptions options = arena.settings.runtime;
  options.flags["workers"] = std::to_string(arena.thread_pool.size());
  for (const char* setting : {"inject", "stats", "trace", "wisdom"}) options.flags[setting] = "";
  return Runtime{options};
}

template <class Input>
class Exchange final : public Contender {
  using Output = typename Plan<Input>::output_type;

 public:
  explicit Exchange(const Arena& arena) : job_(arena.job), problem_(arena.problem) {
    using enum AxisKind;
    job_.agree([&] {
      const Runtime runtime = local_runtime(arena);
      const auto [nz, ny, nx] = std::array{problem_.shape[0], problem_.shape[1], problem_.shape[2]};
      planes_.emplace(runtime, Index3{share(nz, job_.rank()), ny, nx},
                      PlanOptions{.kinds = {none, periodic, periodic}});
      row_ = planes_->spectrum_shape()[2];
      columns_.emplace(runtime, Index3{nz, share(ny, job_.rank()), row_},
                       PlanOptions{.kinds = {periodic, none, none}});
      slab_ = planes_->make_buffer();
      pencils_ = columns_->make_input();
      if (!problem_.in_place) input_ = planes_->make_input();
      // Pages that were never written all read from one page of zeros, which stays in cache.
      std::ranges::fill(input_, Input{});
      std::ranges::fill(pencils_, Output{});
    });
    traits_.name = "exchange";
    traits_.configuration = problem_.plan.free_output
                                ? "arithmetic and one bare exchange: the floor between nodes"
                                : "arithmetic and two bare exchanges: the floor between nodes";
    traits_.transforms = false;
    traits_.runs_on_thread_pool = false;
  }

  void forward() override {
    Output* const slab = slab_.output().data();
    planes_->forward(problem_.in_place ? slab_.input().data() : input_.data(), slab);
    exchange(slab, pencils_.data(), problem_.shape[0], problem_.shape[1]);
    columns_->forward(pencils_, pencils_);
    if (!problem_.plan.free_output) exchange(pencils_.data(), slab, problem_.shape[1], problem_.shape[0]);
  }

 private:
  [[nodiscard]] Index share(Index length, int rank) const {
    return length * (rank + 1) / job_.ranks() - length * rank / job_.ranks();
  }

  /// From a grid that is cut along an axis of length `cut`, to one that is cut along that of length `whole`.
  void exchange(const Output* from, Output* to, Index cut, Index whole) const {
    constexpr Index piece = piece_bytes / Index{sizeof(Output)};
    const int rank = job_.rank();
    for (int step = 1; step < job_.ranks(); ++step) {
      const int target = (rank + step) % job_.ranks();
      const int source = (rank + job_.ranks() - step) % job_.ranks();
      Index to_send = share(cut, rank) * share(whole, target) * row_;
      Index to_receive = share(cut, source) * share(whole, rank) * row_;
      while (to_send > 0 || to_receive > 0) {
        const Index sent = std::min(to_send, piece);
        const Index received = std::min(to_receive, piece);
        MPI_Sendrecv(from, static_cast<int>(sent * sizeof(Output)), MPI_BYTE,
                     sent > 0 ? target : MPI_PROC_NULL, 0, to, static_cast<int>(received * sizeof(Output)),
                     MPI_BYTE, received > 0 ? source : MPI_PROC_NULL, 0, job_.communicator(),
                     MPI_STATUS_IGNORE);
        from += sent;
        to += received;
        to_send -= sent;
        to_receive -= received;
      }
    }
  }

  const Job& job_;
  Problem problem_;
  std::optional<Plan<Input>> planes_;
  std::optional<Plan<Output>> columns_;
  Index row_ = 0;
  Array<Input> input_;
  Buffer<Input, Output> slab_;
  Array<Output> pencils_;
};

}  // namespace

std::unique_ptr<Contender> make_exchange(const Arena& arena) {
  if (std::min(arena.problem.shape[0], arena.problem.shape[1]) < arena.job.ranks()) return nullptr;
  return with_element_type(arena.problem.type, [&]<class T>(T) -> std::unique_ptr<Contender> {
    return std::make_unique<Exchange<T>>(arena);
  });
}

}  // namespace poolfft::bench
