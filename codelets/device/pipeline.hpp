// Takes a region through the device in chunks, so that copies in, arithmetic and copies out overlap.
#pragma once

#include "codelets/device/codelet_call.hpp"
#include "codelets/device/workspace.hpp"

namespace poolfft::codelets::device {

/// What one line or plane of host data needs at least.
Workspace::Sizes least_sizes(const Backend& backend, const tasks::Operation& operation);

/// Chunks shrink until they fit. Work may be left in the call's queue, and only pinned host memory may be in
/// use until that ends.
void run_in_chunks(Workspace& workspace, const CodeletCall& call);

}  // namespace poolfft::codelets::device
