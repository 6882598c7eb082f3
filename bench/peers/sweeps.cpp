// The floor: two passes that read and write this rank's share of the grid, with no arithmetic to speak of.
#include <array>
#include <cstdint>

#include "bench/harness/element_type.hpp"
#include "bench/harness/pages.hpp"
#include "bench/harness/widest_vectors.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

using CacheLine = std::array<std::uint64_t, 8>;

/// A plain loop, which each clone vectorises at its own width.
[[gnu::always_inline]] inline void invert(const CacheLine& from, CacheLine& to) {
#pragma omp simd
  for (std::size_t word = 0; word < from.size(); ++word) to[word] = ~from[word];
}

/// Several streams at once, each prefetched, keep more of a core's memory requests in flight than one does.
POOLFFT_WIDEST_VECTORS void sweep(const CacheLine* from, CacheLine* to, Index lines) {
  constexpr Index streams = 4;
  constexpr Index lines_ahead = 16;
  // An odd length keeps the streams in different cache sets.
  const Index spare = lines - lines_ahead - streams;
  const Index length = spare > 0 ? (spare / streams) | 1 : 0;
  for (Index step = 0; step < length; ++step) {
    for (Index stream = 0; stream < streams; ++stream) {
      const Index line = stream * length + step;
      __builtin_prefetch(from + line + lines_ahead);
      invert(from[line], to[line]);
    }
  }
  for (Index line = streams * length; line < lines; ++line) invert(from[line], to[line]);
}

class Sweeps final : public Contender {
 public:
  explicit Sweeps(const Arena& arena) : thread_pool_(arena.thread_pool) {
    constexpr Index line_bytes = sizeof(CacheLine);
    const Index bytes =
        arena.output_box.size() * arena.problem.fields * element_bytes(output_type(arena.problem));
    lines_ = (bytes + line_bytes - 1) / line_bytes;
    arena.job.agree([&] {
      output_ = allocate_pages(arena.problem, lines_ * line_bytes);
      input_ = arena.problem.in_place ? output_ : allocate_pages(arena.problem, lines_ * line_bytes);
    });
    // Pages that were never written all read from one page of zeros, which stays in cache.
    sweep_on_thread_pool(input_.get(), input_.get());
    traits_.name = "sweeps";
    traits_.configuration = "two read-write passes: the memory floor";
    traits_.transforms = false;
  }

  void forward() override {
    sweep_on_thread_pool(input_.get(), output_.get());
    sweep_on_thread_pool(output_.get(), output_.get());
  }

 private:
  void sweep_on_thread_pool(const void* from, void* to) {
    thread_pool_.share_out(lines_, [&](int, Index begin, Index end) {
      sweep(static_cast<const CacheLine*>(from) + begin, static_cast<CacheLine*>(to) + begin, end - begin);
    });
  }

  ThreadPool& thread_pool_;
  Index lines_ = 0;
  std::shared_ptr<void> input_;
  std::shared_ptr<void> output_;
};

}  // namespace

std::unique_ptr<Contender> make_sweeps(const Arena& arena) { return std::make_unique<Sweeps>(arena); }

}  // namespace poolfft::bench
