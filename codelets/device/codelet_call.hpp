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
  /// Set for `run_in_series`.
  const HostCopier* stage = nullptr;
  /// Where set, the work may end in another of the device's own queues, which this then names.
  Queue* last_queue = nullptr;
};

}  // namespace poolfft::codelets::device
