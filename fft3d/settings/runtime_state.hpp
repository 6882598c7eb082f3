#pragma once

#include <atomic>
#include <memory>

#include <poolfft/runtime.hpp>

#include "fft3d/settings/settings.hpp"
#include "runtime/context.hpp"

namespace poolfft::detail {

struct RuntimeState {
  RuntimeState(std::unique_ptr<runtime::Communicator> communicator, const Settings& resolved,
               const runtime::Context* predecessor = nullptr)
      : settings(resolved), context(std::move(communicator), resolved.context, predecessor) {}

  Settings settings;
  runtime::Context context;
  /// Plans and graphs are made in one order on all ranks, so this numbers them alike.
  std::atomic<std::uint64_t> graphs_made{0};
  /// It has lost ranks, and the survivors have come together again.
  bool has_successor = false;
  /// The same on all ranks, so that survivors can tell that they repeat one call.
  Index resilient_calls = 0;
  /// Of each rank, for plans that choose their own boxes. None for even shares.
  std::vector<double> speeds;
};

struct RuntimeAccess {
  /// Collective. With no network it is one process.
  static std::shared_ptr<RuntimeState> start(std::unique_ptr<runtime::Network> network,
                                             const RuntimeOptions& options);
  /// Throws for a runtime that was moved from.
  static const std::shared_ptr<RuntimeState>& state_of(const Runtime& runtime);
  static Runtime wrap(std::shared_ptr<RuntimeState> state) { return Runtime{std::move(state)}; }
};

}  // namespace poolfft::detail
