#pragma once

#include "codelets/device/backend.hpp"

namespace poolfft::codelets::device {

/// One call of a codelet.
struct CodeletCall {
  const tasks::Operation& operation;
  tasks::AxisOrder memory_order;
  Box region;
  tasks::View source;
  tasks::View destination;
  double scale;
  /// For the arithmetic.
  Queue queue;
  DeviceCodelet::Outcome& outcome;
};

}  // namespace poolfft::codelets::device
