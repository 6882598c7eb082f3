#include "runtime/transport/communicator.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "codelets/device/modules.hpp"
#include "runtime/memory/mapping.hpp"
#include "runtime/platform/libraries.hpp"
#include "runtime/platform/waiting.hpp"
#include "tasks/wording.hpp"

namespace poolfft::runtime {

const MpiLibrary& mpi_library() {
  static const MpiLibrary* const library = [] {
    try {
      return reinterpret_cast<decltype(&poolfft_mpi_library)>(
          codelets::load_module(POOLFFT_MPI_MODULE, "poolfft_mpi_library"))();
    } catch (const std::runtime_error& error) {
      throw Error(ErrorKind::unavailable, std::string{"poolfft cannot use MPI: "} + error.what());
    }
  }();
  return *library;
}

std::string mpi_version() {
  try {
    return loaded_libraries("libmpi").empty() ? "not loaded" : mpi_library().version();
  } catch (const Error&) {
    return "not loaded";  // The host's MPI need not be one that there is a module for.
  }
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::memory, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::failure, error.what()};
  } catch (...) {
    return {ErrorKind::failure, "an exception that is not a std::exception"};
  }
}

Error on_rank(const Error& error, int rank, int ranks) {
  if (ranks == 1) return error;
  return {error.kind(), "rank " + std::to_string(rank) + ": " + error.what(), {rank}};
}

Communicator::Communicator(std::unique_ptr<Network> network)
    : network_(std::move(network)),
      rank_(network_ ? network_->rank() : 0),
      size_(network_ ? network_->size() : 1) {}

Communicator::~Communicator() {
  // MPI may never come back from freeing these.
  if (loss_ || origin_.is_inherited()) keep_for_ever(std::move(network_));
}

CommunicatorHandle Communicator::original() const {
  return network_ ? network_->original() : mpi_library().null_communicator();
}

void Communicator::check_process() const {
  if (size_ > 1 && origin_.is_inherited())
    throw Error(ErrorKind::argument,
                "a child of fork is no rank, and cannot use a runtime on a communicator");
}

void Communicator::check_usable() const {
  check_process();
  if (loss_) throw Error{*loss_};
  if (size_ > 1) network_->check_usable();
}

void Communicator::within(double seconds, const std::function<void()>& work) {
  if (size_ == 1) return work();
  const std::shared_ptr<void> restore{
      nullptr, [this, before = std::exchange(timeout_, seconds)](void*) { timeout_ = before; }};
  work();
}

std::vector<std::byte> Communicator::complete(Network::Collective collective, std::vector<std::byte> data,
                                              int root) const {
  if (size_ == 1 || data.empty()) return data;
  check_usable();
  Network::State state = network_->start(collective, data, root);
  // MPI's own waits spin, which starves the awaited rank where ranks share cores.
  Backoff backoff{true, 1e-3};
  const double deadline = now() + timeout_;
  try {
    for (; state == Network::State::pending && (timeout_ == 0 || now() < deadline);
         state = network_->test_collective()) {
      if (meanwhile_) meanwhile_();
      backoff.wait();
    }
    if (state == Network::State::done) return data;
    give_up({ErrorKind::failure,
             state == Network::State::failed
                 ? "a rank was lost between calls"
                 : "some rank did not reach a collective step within " + tasks::readable_seconds(timeout_)});
    throw Error{*loss_};
  } catch (...) {
    keep_for_ever(std::make_shared<std::vector<std::byte>>(std::move(data)));
    throw;
  }
}

void Communicator::all_gather_bytes(std::span<const std::byte> own, void* all) const {
  std::vector<std::byte> data(own.size() * size_);
  std::ranges::copy(own, data.data() + own.size() * rank_);
  std::ranges::copy(complete(Network::Collective::all_gather, std::move(data)), static_cast<std::byte*>(all));
}

std::vector<std::byte> Communicator::unite(std::vector<std::byte> own) const {
  return complete(Network::Collective::bitwise_or, std::move(own));
}

bool Communicator::all_of(bool own) const {
  return std::ranges::all_of(all_gather<char>(own ? 1 : 0), [](char theirs) { return theirs != 0; });
}

std::string Communicator::broadcast(std::string text, int root) const {
  if (size_ == 1) return text;
  text.resize(all_gather(text.size())[root]);
  const std::span bytes = std::as_writable_bytes(std::span{text});
  std::ranges::copy(complete(Network::Collective::broadcast, {bytes.begin(), bytes.end()}, root),
                    bytes.begin());
  return text;
}

void Communicator::together(const std::function<void()>& work) const {
  std::optional<Error> own;
  try {
    work();
  } catch (...) {
    own = current_error();
  }
  constexpr signed char no_error = -1;
  const std::vector<signed char> kinds = all_gather(own ? static_cast<signed char>(own->kind()) : no_error);
  std::vector<int> failed;
  for (int rank = 0; rank < size_; ++rank) {
    if (kinds[rank] != no_error) failed.push_back(rank);
  }
  if (failed.empty()) return;
  if (size_ == 1) throw Error{*own};
  const std::string text = broadcast(own ? on_rank(*own, rank_, size_).what() : "", failed[0]);
  throw Error(static_cast<ErrorKind>(kinds[failed[0]]), text, failed);
}

}  // namespace poolfft::runtime
