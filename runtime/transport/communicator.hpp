// The ranks of a runtime, and the collectives that set things up.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <poolfft/error.hpp>

#include "runtime/platform/process.hpp"
#include "runtime/transport/network.hpp"

namespace poolfft::runtime {

/// The exception in flight, as an Error.
Error current_error();

/// With one rank it makes no MPI call at all.
class Communicator {
 public:
  /// With no network it is one process.
  explicit Communicator(std::unique_ptr<Network> network);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// Only on several ranks.
  [[nodiscard]] Network& network() const { return *network_; }
  /// The host's communicator. Where there is none, this loads MPI for its null handle.
  [[nodiscard]] CommunicatorHandle original() const;

  /// Throws in a child of fork, which is no rank.
  void check_process() const;
  /// Throws unless this thread may call MPI now, and no rank was lost.
  void check_usable() const;
  /// From now on every collective throws this.
  void give_up(const Error& error) const { loss_ = error; }
  [[nodiscard]] bool has_given_up() const { return loss_.has_value(); }
  [[nodiscard]] bool allows_threads() const { return size_ > 1 && network_->allows_threads(); }

  /// While a collective waits it calls `meanwhile`, which may throw. After `seconds`, unless that is 0, it
  /// gives up.
  void set_waiting(double seconds, std::function<void()> meanwhile) {
    timeout_ = seconds;
    meanwhile_ = std::move(meanwhile);
  }
  /// Runs `work` with another limit for each collective.
  void within(double seconds, const std::function<void()>& work);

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
  [[nodiscard]] int first_rank_on_node() const { return size_ > 1 ? network_->first_rank_on_node() : 0; }

 private:
  void all_gather_bytes(std::span<const std::byte> own, void* all) const;
  /// Runs a collective in place on `data`. MPI keeps the buffer of one that is given up.
  std::vector<std::byte> complete(Network::Collective collective, std::vector<std::byte> data,
                                  int root = 0) const;

  std::unique_ptr<Network> network_;
  int rank_ = 0;
  int size_ = 1;
  Origin origin_;
  double timeout_ = 0;
  std::function<void()> meanwhile_;
  mutable std::optional<Error> loss_;
};

/// With "rank 3: " in front, where there are several ranks.
Error on_rank(const Error& error, int rank, int ranks);

/// Loads no MPI to tell.
std::string mpi_version();

}  // namespace poolfft::runtime
