#include "bench/harness/job.hpp"

#include <new>
#include <optional>

#include <poolfft/error.hpp>

namespace poolfft::bench {
namespace {

std::optional<Error> failure_of(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error{ErrorKind::memory, "out of memory"};
  } catch (const std::exception& error) {
    return Error{ErrorKind::failure, error.what()};
  }
}

}  // namespace

Job::Job(MPI_Comm communicator) : communicator_(communicator) {
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &ranks_);
}

Runtime Job::make_runtime(const RuntimeOptions& options) const {
  return uses_mpi() ? Runtime{communicator_, options} : Runtime{options};
}

int Job::rank_in_node() const {
  if (ranks_ == 1) return 0;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  int rank = 0;
  MPI_Comm_rank(node, &rank);
  MPI_Comm_free(&node);
  return rank;
}

void Job::barrier() const {
  if (ranks_ > 1) MPI_Barrier(communicator_);
}

double Job::maximum(double value) const {
  if (ranks_ > 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, communicator_);
  return value;
}

void Job::sum(std::span<double> values) const {
  if (ranks_ == 1) return;
  // MPI_Allreduce may round differently on different ranks, which could then take different branches.
  const int count = static_cast<int>(values.size());
  MPI_Reduce(is_first() ? MPI_IN_PLACE : values.data(), is_first() ? values.data() : nullptr, count,
             MPI_DOUBLE, MPI_SUM, 0, communicator_);
  MPI_Bcast(values.data(), count, MPI_DOUBLE, 0, communicator_);
}

std::string Job::broadcast(std::string text, int root) const {
  if (ranks_ == 1) return text;
  int size = static_cast<int>(text.size());
  MPI_Bcast(&size, 1, MPI_INT, root, communicator_);
  text.resize(size);
  MPI_Bcast(text.data(), size, MPI_CHAR, root, communicator_);
  return text;
}

void Job::agree(const std::function<void()>& local_step) const {
  const std::optional<Error> failure = failure_of(local_step);
  const int culprit = static_cast<int>(-maximum(failure ? -rank_ : -ranks_));
  if (culprit == ranks_) return;

  const bool at_fault = failure && rank_ == culprit;
  const auto kind = static_cast<ErrorKind>(maximum(at_fault ? static_cast<int>(failure->kind()) : 0));
  std::string message = broadcast(at_fault ? failure->what() : "", culprit);
  if (culprit != 0) message += " (on rank " + std::to_string(culprit) + ")";
  throw Error{kind, message, {culprit}};
}

}  // namespace poolfft::bench
