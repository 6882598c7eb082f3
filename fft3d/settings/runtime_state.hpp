#pragma once

#include <atomic>
#include <memory>

#include <poolfft/runtime.hpp>

#include "fft3d/settings/settings.hpp"
#include "runtime/context.hpp"

namespace poolfft::detail {

struct RuntimeState {
  RuntimeState(MPI_Comm original, std::unique_ptr<runtime::Communicator> duplicate, const Settings& resolved,
               const runtime::Context::Succession& succession = {})
      : communicator(original),
        settings(resolved),
        context(std::move(duplicate), resolved.context, succession) {}

  MPI_Comm communicator;
  Settings settings;
  runtime::Context context;
  /// Plans and graphs are made in one order on all ranks, so this numbers them alike.
  std::atomic<std::uint64_t> graphs_made{0};
  /// It has lost ranks, and the survivors have come together again.
  bool has_successor = false;
};

struct RuntimeAccess {
  /// Throws for a runtime that was moved from.
  static const std::shared_ptr<RuntimeState>& state_of(const Runtime& runtime);
  static Runtime wrap(std::shared_ptr<RuntimeState> state) { return Runtime{std::move(state)}; }
};

}  // namespace poolfft::detail
