// A whole grid on the device, by one plan of the back end.
#pragma once

#include "codelets/device/codelet_call.hpp"
#include "codelets/device/workspace.hpp"

namespace poolfft::codelets::device {

/// Whether the operation is one transform in three dimensions, and the back end plans such.
bool is_whole_transform(const Backend& backend, const tasks::Operation& operation);

/// Queues the call if it is such a transform between two blocks on the device. Dense, aligned blocks are used
/// where they lie, and others through scratch. Returns false, having queued nothing, if it is not, or does
/// not fit.
bool try_whole_transform(Workspace& workspace, const CodeletCall& call);

}  // namespace poolfft::codelets::device
