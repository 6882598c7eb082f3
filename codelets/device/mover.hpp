// Launches the move kernel on blocks.
#pragma once

#include "codelets/device/backend.hpp"

namespace poolfft::codelets::device {

struct Conversion {
  bool from_reals = false;  ///< Also takes the real parts of complex values.
  bool to_reals = false;
  bool conjugates = false;
  double scale = 1;
  bool adds = false;        ///< To what is there.
  bool multiplies = false;  ///< The same, with neither a scale nor conjugates.
};

struct Mover {
  Backend& backend;
  Queue queue;
  tasks::Precision precision;

  /// Moves the points of `region` that both blocks hold. They are on the device, and share memory only point
  /// by point.
  void operator()(const Box& region, const tasks::Block& from, const tasks::Block& to,
                  const Conversion& conversion) const;
};

}  // namespace poolfft::codelets::device
