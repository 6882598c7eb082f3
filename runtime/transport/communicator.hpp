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
#include "runtime/transport/membership.hpp"
#include "runtime/transport/network.hpp"

namespace poolfft::runtime {

/// The exception in flight, as an Error.
Error current_error();

/// A loss, in the numbers of one runtime.
struct Loss {
  std::vector<int> ranks;
  Error error;
  /// The others have given this rank up.
  bool is_own = false;
  Verdict verdict;
  /// Where it found this rank.
  Standing standing;
};

/// With one rank it makes no MPI call at all.
class Communicator {
 public:
  /// Collective. With no network it is one process.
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
  [[nodiscard]] bool allows_threads() const { return size_ > 1 && network_->allows_threads(); }

  /// The same number for the ranks of one machine.
  [[nodiscard]] const std::vector<int>& hosts() const { return hosts_; }
  /// What each rank was called before any was lost.
  [[nodiscard]] const std::vector<int>& first_numbers() const { return first_numbers_; }

  /// Only on several ranks, or after a loss.
  [[nodiscard]] Membership& membership() const { return *membership_; }
  [[nodiscard]] bool is_dead(int rank) const { return membership_->deaths().contains(first_numbers_[rank]); }
  /// From then on every collective throws the loss's error.
  void agree_on_loss(const Standing& standing, Alarm alarm, const std::function<void()>& meanwhile) const;
  [[nodiscard]] const std::optional<Loss>& loss() const { return loss_; }
  /// All that has been lost since this communicator was made, also by its successors.
  [[nodiscard]] Loss loss_so_far() const;
  /// Collective among the survivors, as `Membership::regroup`. Throws the loss's error where that fails.
  [[nodiscard]] std::unique_ptr<Communicator> successor(Index purpose) const;

  /// A collective is given up after the timeout for arrival.
  void set_timeouts(const scheduler::Timeouts& timeouts);
  /// A waiting collective calls `meanwhile`. Where it finds a loss it calls `stop`, which must agree on it.
  void set_waiting(std::function<void()> meanwhile, std::function<void(const Alarm&)> stop) {
    meanwhile_ = std::move(meanwhile);
    stop_ = std::move(stop);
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

  /// A barrier that returns on all survivors or throws on all, whenever a rank is lost.
  void commit() const;

  enum class Step { waiting, advanced, done, failed };
  /// Calls `step` until it is done, as a collective waits. The timeout starts again when it has advanced.
  void await(const std::function<Step()>& step) const;

 private:
  Communicator(std::unique_ptr<Network> network, const Communicator& predecessor);
  void all_gather_bytes(std::span<const std::byte> own, void* all) const;
  /// Runs a collective in place on `data`. MPI keeps the buffer of one that is given up.
  std::vector<std::byte> complete(Network::Collective collective, std::vector<std::byte> data,
                                  int root = 0) const;

  std::unique_ptr<Network> network_;
  int rank_ = 0;
  int size_ = 1;
  Origin origin_;
  std::vector<int> hosts_{0};
  std::vector<int> first_numbers_{0};
  std::shared_ptr<Membership> membership_;
  int epoch_ = 0;
  double timeout_ = 0;
  std::function<void()> meanwhile_;
  std::function<void(const Alarm&)> stop_;
  mutable std::optional<Loss> loss_;
};

/// With "rank 3: " in front, where there are several ranks.
Error on_rank(const Error& error, int rank, int ranks);

/// Loads no MPI to tell.
std::string mpi_version();

}  // namespace poolfft::runtime
