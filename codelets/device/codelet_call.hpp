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
  /// Somebody waits for it, and runs it elsewhere if it fails before its first store.
  bool is_awaited = false;
};

}  // namespace poolfft::codelets::device
