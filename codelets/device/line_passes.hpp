// The arithmetic on one chunk. For each step, it gathers the lines side by side and transforms them.
//
// It asks the back end only for forward transforms of contiguous complex lines, and for real ones if it has
// them. The gathers, which happen anyway, turn every other kind into those. So there are few plans, and what
// a back end does with strides or with spectra that are not Hermitian does not matter.
#pragma once

#include <array>
#include <memory>

#include "codelets/device/codelet_call.hpp"
#include "codelets/device/mover.hpp"
#include "codelets/device/workspace.hpp"

namespace poolfft::codelets::device {

class LinePasses {
 public:
  /// The scratch for source chunks of up to `shape`, without the work area of the plans.
  static Workspace::Sizes scratch_sizes(const Backend& backend, const tasks::Operation& operation,
                                        const Index3& shape);

  /// How many times as long as its own the longest lines are that it has the back end transform.
  static Index expansion(const tasks::Operation& operation);

  /// Plans for source chunks of up to `shape`. Smaller ones use the same plans.
  LinePasses(Workspace& workspace, const CodeletCall& call, const Index3& shape);

  [[nodiscard]] Index fft_work_bytes() const;

  /// Queues the work. All blocks are on the device. With any step, the source is read before anything is
  /// stored.
  void run(const Box& chunk, tasks::View source, tasks::View destination) const;

 private:
  Workspace& workspace_;
  const CodeletCall& call_;
  Mover move_;
  std::array<std::shared_ptr<Fft>, 3> ffts_;  // For each step. Null for a length of 1.
  std::array<Index, 3> batches_{};
};

}  // namespace poolfft::codelets::device
