// What the runtime asks of MPI. A module provides it, so that a runtime without a communicator loads no MPI.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <poolfft/export.hpp>

#include "runtime/memory/payload.hpp"

namespace poolfft::runtime {

/// An MPI_Comm, whatever type that is.
using CommunicatorHandle = std::uintptr_t;

/// A duplicate of the host's communicator. Nothing blocks unless it says so. Destroying it waits for no other
/// rank, and is safe after MPI_Finalize.
class Network {
 public:
  virtual ~Network() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The one that it is a duplicate of.
  [[nodiscard]] virtual CommunicatorHandle original() const = 0;
  /// Throws unless this thread may call MPI now.
  virtual void check_usable() const = 0;
  [[nodiscard]] virtual bool allows_threads() const = 0;
  [[nodiscard]] virtual bool takes_cuda_pointers() const = 0;
  /// Collective, and blocks. The lowest rank that shares this one's memory.
  [[nodiscard]] virtual int first_rank_on_node() const = 0;

  enum class State { pending, done, failed };
  enum class Collective { all_gather, bitwise_or, broadcast };
  /// One at a time, and in place.
  [[nodiscard]] virtual State start(Collective collective, std::span<std::byte> data, int root) = 0;
  [[nodiscard]] virtual State test_collective() = 0;

  enum class Mode { receive, send, synchronous_send };
  /// Adds a request to the end of the list, unless that fails.
  [[nodiscard]] virtual bool start(Mode mode, int peer, int tag, const Payload& payload) = 0;
  struct Ended {
    std::size_t request;
    bool has_failed;
  };
  /// The requests that have ended, from the last to the first. The list's last takes the place of each in
  /// turn.
  [[nodiscard]] virtual std::span<const Ended> test_requests() = 0;
  virtual void cancel(std::size_t request) = 0;
  /// A message may never be received, and must not reach a later communicator that takes this one's place.
  virtual void keep_for_ever() = 0;

  struct Arrival {
    static constexpr int unknown_peer = -1;
    State state = State::pending;
    int peer = unknown_peer;
  };
  /// Takes a short message that has arrived from any rank.
  [[nodiscard]] virtual Arrival receive(int tag, std::span<std::byte> buffer) = 0;

  /// Those that an MPI with the fault-tolerance extension (ULFM) knows to be dead.
  [[nodiscard]] virtual std::vector<int> failed_ranks() const = 0;
  /// Collective, and blocks. Throws Error.
  [[nodiscard]] virtual std::unique_ptr<Network> duplicate() const = 0;

  /// All but the last two are the same on all of `ranks`.
  struct Survivors {
    std::vector<int> ranks;
    /// Higher with each attempt.
    int attempt = 0;
    /// Of the ranks that are left out.
    bool some_are_dead = false;
    bool some_may_live = false;
    /// As for `run_blocking_call`. The function is told whether MPI would finish in spite of a further death.
    double seconds = 0;
    std::function<bool(bool)> goes_on;
  };
  /// Collective among the survivors alone. Null where it fails or is given up. The result's `original` is
  /// never freed.
  [[nodiscard]] virtual std::unique_ptr<Network> among(const Survivors& survivors) const = 0;
  virtual void abort_job() const = 0;
};

class MpiLibrary {
 public:
  virtual ~MpiLibrary() = default;
  /// Collective. Throws Error.
  [[nodiscard]] virtual std::unique_ptr<Network> connect(CommunicatorHandle original) const = 0;
  [[nodiscard]] virtual CommunicatorHandle null_communicator() const = 0;
  /// While MPI is not running, one that `connect` refuses for that reason.
  [[nodiscard]] virtual CommunicatorHandle from_fortran(int communicator) const = 0;
  /// Throws Error while MPI is not running.
  [[nodiscard]] virtual int to_fortran(CommunicatorHandle communicator) const = 0;
  [[nodiscard]] virtual std::string version() const = 0;
};

/// Loads the module. Throws Error.
const MpiLibrary& mpi_library();

}  // namespace poolfft::runtime

/// The module's entry.
extern "C" POOLFFT_API const poolfft::runtime::MpiLibrary* poolfft_mpi_library();
