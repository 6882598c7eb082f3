#include "runtime/transport/communicator.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "codelets/device/modules.hpp"
#include "runtime/memory/mapping.hpp"
#include "runtime/platform/libraries.hpp"
#include "runtime/platform/liveness.hpp"
#include "runtime/platform/waiting.hpp"
#include "tasks/wording.hpp"

namespace poolfft::runtime {
namespace {

Error error_for(const std::vector<int>& lost, const Causes& causes) {
  if (lost.empty()) {
    return {ErrorKind::failure, causes.lateness > 0 ? "some rank did not reach a collective step within " +
                                                          tasks::readable_seconds(causes.lateness)
                                                    : "MPI has failed, although no rank is lost"};
  }
  std::string text;
  const auto add = [&](const std::string& cause) { text += (text.empty() ? " " : ", or ") + cause; };
  if (causes.death || causes.silence > 0) add("died");
  if (causes.silence > 0) add("sent nothing for more than " + tasks::readable_seconds(causes.silence));
  if (causes.lateness > 0) add("did not join the call within " + tasks::readable_seconds(causes.lateness));
  return {ErrorKind::failure, tasks::readable_ranks(lost) + text, lost};
}

}  // namespace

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
      size_(network_ ? network_->size() : 1) {
  if (size_ == 1) return;
  struct Process {
    int host;
    pid_t number;
    ino_t space;
  };
  const Process own{network_->first_rank_on_node(), getpid(), pid_namespace()};
  // Under ULFM a failed collective can lose a message, and Open MPI then holds back all later ones between
  // those ranks on that communicator.
  std::unique_ptr<Network> without_collectives = network_->duplicate();
  std::vector<pid_t> visible;
  hosts_.clear();
  for (const Process& process : all_gather(own)) {
    hosts_.push_back(process.host);
    visible.push_back(
        process.host == own.host && own.space != 0 && process.space == own.space ? process.number : 0);
  }
  membership_ = std::make_shared<Membership>(std::move(without_collectives), std::move(visible));
  first_numbers_ = membership_->members();
}

Communicator::Communicator(std::unique_ptr<Network> network, const Communicator& predecessor)
    : network_(std::move(network)),
      rank_(network_->rank()),
      size_(network_->size()),
      hosts_(size_),
      first_numbers_(predecessor.membership_->members()),
      membership_(predecessor.membership_),
      epoch_(membership_->epoch()) {
  std::map<int, int> first_on_host;
  for (int rank = 0; rank < size_; ++rank) {
    const auto before = std::ranges::lower_bound(predecessor.first_numbers_, first_numbers_[rank]) -
                        predecessor.first_numbers_.begin();
    hosts_[rank] = first_on_host.try_emplace(predecessor.hosts_[before], rank).first->second;
  }
}

Communicator::~Communicator() {
  // MPI may never come back from freeing it.
  if (size_ > 1 && (loss_ || origin_.is_inherited())) network_->keep_for_ever();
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
  if (loss_) throw Error{loss_->error};
  if (size_ == 1) return;
  if (membership_ && epoch_ != membership_->epoch())
    throw Error(ErrorKind::argument, "a later recovery has replaced this runtime");
  network_->check_usable();
}

void Communicator::set_timeouts(const scheduler::Timeouts& timeouts) {
  timeout_ = timeouts.arrival;
  if (membership_) membership_->set_timeouts(timeouts);
}

void Communicator::agree_on_loss(const Standing& standing, Alarm alarm,
                                 const std::function<void()>& meanwhile) const {
  if (alarm.suspicion && alarm.suspicion->rank >= 0)
    alarm.suspicion->rank = first_numbers_[alarm.suspicion->rank];
  membership_->agree(standing, alarm, meanwhile);
  loss_ = loss_so_far();
  loss_->verdict = *membership_->verdict();
  loss_->standing = standing;
  if (!loss_->is_own) loss_->error = error_for(loss_->ranks, loss_->verdict.causes);
}

Loss Communicator::loss_so_far() const {
  if (membership_->is_expelled()) {
    return {{rank_},
            {ErrorKind::failure,
             "the other ranks have given up this one, rank " + std::to_string(rank_) +
                 ", which they had not heard from",
             {rank_}},
            true};
  }
  std::vector<int> lost;
  for (int rank = 0; rank < size_; ++rank) {
    if (membership_->lost().contains(first_numbers_[rank])) lost.push_back(rank);
  }
  return {lost, error_for(lost, membership_->all_causes())};
}

std::unique_ptr<Communicator> Communicator::successor(Index purpose) const {
  network_->check_usable();
  std::unique_ptr<Network> network = membership_->regroup(purpose);
  if (!network) throw Error{loss_so_far().error};
  return std::unique_ptr<Communicator>{new Communicator{std::move(network), *this}};
}

// No rank leaves before all have passed the first barrier, and the verdict tells whether any has.
void Communicator::commit() const {
  if (size_ == 1) return;
  check_usable();
  const Index number = membership_->commits() + 1;
  try {
    std::ignore = all_of(true);
    membership_->pass_commit();
    std::ignore = all_of(true);
  } catch (const Error&) {
    if (!loss_ || loss_->is_own || loss_->verdict.commits < number) throw;
  }
}

void Communicator::await(const std::function<Step()>& step) const {
  // MPI's own waits spin, which starves the awaited rank where ranks share cores.
  Backoff backoff{true, 1e-3};
  AttendedTime waited;
  for (Step state = step(); state != Step::done; backoff.wait(), state = step()) {
    if (state == Step::advanced) {
      backoff.reset();
      waited = {};
    }
    if (meanwhile_) meanwhile_();
    if (loss_) throw Error{loss_->error};
    if (!membership_ && state == Step::failed)
      throw Error(ErrorKind::failure, "a rank was lost while the runtime started");
    if (!membership_) continue;
    const double time = now();
    membership_->look(time);
    const bool is_late = timeout_ > 0 && waited() > timeout_;
    const bool misses_the_dead = std::ranges::any_of(membership_->deaths(), [&](const auto& death) {
      return time - death.second > seconds_to_outlast_an_exit;
    });
    if (!is_late && !misses_the_dead && state != Step::failed && !membership_->is_alarmed()) continue;
    const Alarm alarm = is_late ? Alarm{scheduler::Suspicion{-1, false}, timeout_} : Alarm{};
    stop_ ? stop_(alarm) : agree_on_loss({}, alarm, [] {});
    throw Error{loss_->error};
  }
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
  try {
    await([&, is_first = true]() mutable {
      const Network::State state = std::exchange(is_first, false) ? network_->start(collective, data, root)
                                                                  : network_->test_collective();
      return state == Network::State::done      ? Step::done
             : state == Network::State::pending ? Step::waiting
                                                : Step::failed;
    });
    return data;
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
