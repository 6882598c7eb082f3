// A cosine or sine transform as part of the Fourier transform of a longer line, which is even or odd.
#pragma once

#include "codelets/device/mover.hpp"

namespace poolfft::codelets::device {

/// Value j goes to position p(j) of a line of zeros and to its mirror image, and result k is at wavenumber
/// q(k). The line is 2 to 8 times as long, and in return nothing is needed but strided copies.
class Extension {
 public:
  explicit Extension(const tasks::Step& step);

  [[nodiscard]] Index period() const { return period_; }
  /// `lines` has the period along the step's axis, and is zero where nothing has been gathered.
  void gather(const Mover& move, const tasks::Block& from, const tasks::Block& lines,
              const Conversion& conversion) const;
  [[nodiscard]] tasks::Block result_in(const tasks::Block& lines) const;

 private:
  /// The index `origin + spacing * j`.
  struct Places {
    Index origin = 0;
    Index spacing = 1;
  };

  tasks::Step step_;
  bool is_sine_;
  Places values_;
  Places results_;
  Index period_;
};

}  // namespace poolfft::codelets::device
