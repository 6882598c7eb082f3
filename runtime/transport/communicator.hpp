// The ranks of a runtime, and the collectives that set things up.
#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <poolfft/error.hpp>

#include "runtime/platform/process.hpp"

namespace poolfft::runtime {

/// The exception in flight, as an Error.
Error current_error();

/// Owns a duplicate of the host's communicator. With one rank it makes no MPI call at all.
class Communicator {
 public:
  Communicator() = default;
  /// Collective. Throws Error.
  explicit Communicator(MPI_Comm original);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  /// Waits for no other rank, and is safe after MPI_Finalize.
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] MPI_Comm handle() const { return handle_; }

  /// Throws in a child of fork, which is no rank.
  void check_process() const;
  /// Throws unless this thread may call MPI now, and no rank was lost.
  void check_usable() const;
  /// From now on every collective throws this.
  void give_up(const Error& error) const { loss_ = error; }
  [[nodiscard]] bool has_given_up() const { return loss_.has_value(); }
  [[nodiscard]] bool allows_threads() const;

  /// While a collective waits it calls `meanwhile`, which may throw. After `seconds`, unless that is 0, it
  /// gives up.
  void set_waiting(double seconds, std::function<void()> meanwhile) {
    timeout_ = seconds;
    meanwhile_ = std::move(meanwhile);
  }
  /// Runs `work` with another limit for each collective.
  void within(double seconds, const std::function<void()>& work);

  /// Those that an MPI with the fault-tolerance extension (ULFM) knows to be dead.
  [[nodiscard]] std::vector<int> failed_ranks() const;
  /// Collective among `ranks` alone. The result is never freed.
  [[nodiscard]] MPI_Comm among(const std::vector<int>& ranks) const;

  template <class T>
  [[nodiscard]] std::vector<T> all_gather(std::span<const T> own) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(own.size() * size_);
    all_gather_bytes(std::as_bytes(own), all.data());
    return all;
  }
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(const T& own) const {
    return all_gather(std::span<const T>{&own, 1});
  }
  [[nodiscard]] bool all_of(bool own) const;
  /// The bits that any rank has set.
  [[nodiscard]] std::vector<std::byte> unite(std::vector<std::byte> own) const;
  [[nodiscard]] std::string broadcast(std::string text, int root) const;

  /// Runs `work` on each rank. If it throws on any, all throw the error of the lowest such rank.
  void together(const std::function<void()>& work) const;

  /// The lowest rank that shares this one's memory.
  [[nodiscard]] int first_rank_on_node() const;

 private:
  void all_gather_bytes(std::span<const std::byte> own, void* all) const;
  /// Runs a collective in place on `data`. MPI keeps the buffer of one that is given up.
  std::vector<std::byte> complete(std::vector<std::byte> data,
                                  const std::function<int(void*, MPI_Request*)>& start) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  Origin origin_;
  double timeout_ = 0;
  std::function<void()> meanwhile_;
  mutable std::optional<Error> loss_;
};

/// With "rank 3: " in front, where there are several ranks.
Error on_rank(const Error& error, int rank, int ranks);

/// For memory that an abandoned MPI request may still touch.
void keep_for_ever(std::shared_ptr<const void> memory);

std::string mpi_version();

}  // namespace poolfft::runtime
