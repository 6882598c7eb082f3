// What the benchmark needs of CUDA, on the thread's current GPU. The libraries are loaded at first use, so
// that the program starts fast and runs without them.
#pragma once

#include <memory>
#include <string>

#include "bench/harness/settings.hpp"

namespace poolfft::bench::cuda {

/// Empty if there is a GPU. Otherwise all else here throws an Error that says this.
std::string why_unavailable();

/// The ranks of a node take its GPUs in turn.
void select_gpu(int rank_in_node);

std::shared_ptr<void> allocate_on_device(Index bytes);
std::shared_ptr<void> allocate_pinned(Index bytes);

/// In the default stream. It may return before the copy ends.
void copy(void* to, const void* from, Index bytes);
void wait_for_device();

/// cuFFT's plain plan of a forward transform, in the default stream.
class Fft {
 public:
  explicit Fft(const Problem& problem);
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;
  ~Fft();

  /// False where cuFFT refuses the grid, or lacks the memory.
  [[nodiscard]] bool is_planned() const { return is_planned_; }
  [[nodiscard]] static std::string version();

  void forward(void* input, void* output) const;

 private:
  ElementType type_;
  int handle_ = 0;
  bool is_planned_ = false;
};

}  // namespace poolfft::bench::cuda
