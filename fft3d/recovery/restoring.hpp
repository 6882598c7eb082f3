// Moving arrays from where a loss has left them to where the survivors need them.
#pragma once

#include "fft3d/planning/blueprint.hpp"
#include "runtime/recovery/backup.hpp"

namespace poolfft::detail {

/// An array on the ranks of a plan's runtime.
struct Distributed {
  tasks::Side side;
  runtime::Argument array;
};

/// Collective. Fills `to` from an array of the backup, which an earlier runtime may have made. Where some of
/// it is gone, it throws `loss` with a word on `what` that was.
void restore(const Blueprint& plan, const runtime::Backup& backup, std::size_t array, const Distributed& to,
             const Error& loss, const std::string& what, void* stream = nullptr);

/// Collective. The boxes of `to` need not cover the grid.
void copy_between(const Blueprint& plan, const Distributed& from, const Distributed& to, void* stream);

}  // namespace poolfft::detail
