// A region on the device, by one plan of the back end: lines, planes or the whole grid.
#pragma once

#include "codelets/device/codelet_call.hpp"
#include "codelets/device/workspace.hpp"

namespace poolfft::codelets::device {

/// Whether the operation is one Fourier transform, in any number of dimensions, and the back end plans such.
bool has_direct_form(const Backend& backend, const tasks::Operation& operation);

/// Queues the call if it is such a transform between blocks on the device. A side that is one dense, aligned
/// block is used where it lies, and any other through scratch. Returns false, having queued nothing, if it is
/// not, or does not fit.
bool try_direct_transform(Workspace& workspace, const CodeletCall& call);

}  // namespace poolfft::codelets::device
