#pragma once

#include <mpi.h>

#include <functional>
#include <span>
#include <string>

#include <poolfft/runtime.hpp>

namespace poolfft::bench {

/// The processes that run one command: a lone one that never calls MPI, or the ranks of a communicator.
/// All but the accessors are collective.
class Job {
 public:
  Job() = default;
  explicit Job(MPI_Comm communicator);

  [[nodiscard]] bool uses_mpi() const { return communicator_ != MPI_COMM_NULL; }
  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  /// The rank that prints.
  [[nodiscard]] bool is_first() const { return rank_ == 0; }

  [[nodiscard]] Runtime make_runtime(const RuntimeOptions& options) const;

  /// Among the ranks of this machine.
  [[nodiscard]] int rank_in_node() const;

  void barrier() const;
  [[nodiscard]] double maximum(double value) const;
  [[nodiscard]] bool any(bool value) const { return maximum(value ? 1 : 0) > 0; }
  void sum(std::span<double> values) const;
  [[nodiscard]] std::string broadcast(std::string text, int root = 0) const;

  /// Runs a step that has no collective call in it. If it throws on any rank, all ranks throw the `Error`
  /// of the lowest such rank, so that none is left waiting.
  void agree(const std::function<void()>& local_step) const;

 private:
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 1;
};

}  // namespace poolfft::bench
