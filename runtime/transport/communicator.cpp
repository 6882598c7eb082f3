#include "runtime/transport/communicator.hpp"

#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#ifdef MPIX_ERR_PROC_FAILED
#define POOLFFT_HAS_ULFM
#endif
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#include "runtime/platform/waiting.hpp"
#include "tasks/wording.hpp"

namespace poolfft::runtime {
namespace {

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

bool thread_may_call_mpi() {
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return is_main != 0 || level >= MPI_THREAD_SERIALIZED;
}

void check_mpi() {
  if (!mpi_is_running()) {
    throw Error(ErrorKind::argument,
                "a runtime on a communicator works only between MPI_Init and MPI_Finalize");
  }
  if (!thread_may_call_mpi()) {
    throw Error(ErrorKind::argument,
                "below MPI_THREAD_SERIALIZED, only the thread that called MPI_Init may use a "
                "runtime on a communicator");
  }
}

}  // namespace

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

Communicator::Communicator(MPI_Comm original) {
  check_mpi();
  if (original == MPI_COMM_NULL) throw Error(ErrorKind::argument, "the communicator is MPI_COMM_NULL");
  int is_inter = 0;
  MPI_Comm_test_inter(original, &is_inter);
  if (is_inter != 0)
    throw Error(ErrorKind::argument, "the communicator is an intercommunicator: merge it first");
  MPI_Comm_rank(original, &rank_);
  MPI_Comm_size(original, &size_);
  if (size_ == 1) return;
  if (MPI_Comm_dup(original, &handle_) != MPI_SUCCESS) {
    throw Error(ErrorKind::unavailable, "MPI cannot duplicate the communicator");
  }
  // A failed request names the rank that was lost, which the host's handler could not pass on.
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
}

Communicator::~Communicator() {
  if (handle_ != MPI_COMM_NULL && !loss_ && !origin_.is_inherited() && mpi_is_running() &&
      thread_may_call_mpi())
    MPI_Comm_free(&handle_);
}

void Communicator::check_process() const {
  if (size_ > 1 && origin_.is_inherited())
    throw Error(ErrorKind::argument,
                "a child of fork is no rank, and cannot use a runtime on a communicator");
}

void Communicator::check_usable() const {
  check_process();
  if (loss_) throw Error{*loss_};
  if (size_ > 1) check_mpi();
}

bool Communicator::allows_threads() const {
  int level = MPI_THREAD_SINGLE;
  if (size_ > 1) MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

void Communicator::within(double seconds, const std::function<void()>& work) {
  if (size_ == 1) return work();
  const std::shared_ptr<void> restore{
      nullptr, [this, before = std::exchange(timeout_, seconds)](void*) { timeout_ = before; }};
  work();
}

std::vector<int> Communicator::failed_ranks() const {
  std::vector<int> ranks;
#ifdef POOLFFT_HAS_ULFM
  MPI_Group failed = MPI_GROUP_NULL;
  MPI_Group all = MPI_GROUP_NULL;
  if (MPIX_Comm_failure_ack(handle_) != MPI_SUCCESS ||
      MPIX_Comm_failure_get_acked(handle_, &failed) != MPI_SUCCESS)
    return ranks;
  MPI_Comm_group(handle_, &all);
  int count = 0;
  MPI_Group_size(failed, &count);
  for (int member = 0; member < count; ++member)
    MPI_Group_translate_ranks(failed, 1, &member, all, &ranks.emplace_back());
  MPI_Group_free(&all);
  if (failed != MPI_GROUP_EMPTY) MPI_Group_free(&failed);
#endif
  return ranks;
}

MPI_Comm Communicator::among(const std::vector<int>& ranks) const {
#ifdef POOLFFT_HAS_ULFM
  // ULFM makes nothing else from a communicator with dead ranks, but its shrinking would wait for a frozen
  // one.
  constexpr double seconds_for_news_of_a_death = 2;
  Backoff backoff{true};
  for (const double deadline = now() + seconds_for_news_of_a_death; now() < deadline; backoff.wait()) {
    int has_mail = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, handle_, &has_mail, MPI_STATUS_IGNORE);
    if (std::ssize(failed_ranks()) + std::ssize(ranks) != size_) continue;
    MPI_Comm shrunk = MPI_COMM_NULL;
    int left = 0;
    if (MPIX_Comm_shrink(handle_, &shrunk) == MPI_SUCCESS) MPI_Comm_size(shrunk, &left);
    if (left != std::ssize(ranks))
      throw Error(ErrorKind::failure, "another rank was lost while the survivors regrouped");
    return shrunk;
  }
#endif
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm_group(handle_, &all);
  MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &some);
  MPI_Comm made = MPI_COMM_NULL;
  constexpr int tag = 32767;  // The transport stays below it.
  const int status = MPI_Comm_create_group(handle_, some, tag, &made);
  MPI_Group_free(&all);
  MPI_Group_free(&some);
  if (status != MPI_SUCCESS)
    throw Error(ErrorKind::failure, "MPI cannot make a communicator of the surviving ranks");
  return made;
}

std::vector<std::byte> Communicator::complete(std::vector<std::byte> data,
                                              const std::function<int(void*, MPI_Request*)>& start) const {
  if (size_ == 1 || data.empty()) return data;
  check_usable();
  MPI_Request request = MPI_REQUEST_NULL;
  int status = start(data.data(), &request);
  // MPI's own waits spin, which starves the awaited rank where ranks share cores.
  Backoff backoff{true, 1e-3};
  const double deadline = now() + timeout_;
  try {
    for (int done = 0; status == MPI_SUCCESS; backoff.wait()) {
      status = MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      if (status == MPI_SUCCESS && done != 0) return data;
      if (meanwhile_) meanwhile_();
      if (timeout_ > 0 && now() > deadline) break;
    }
    give_up({ErrorKind::failure, status != MPI_SUCCESS ? "a rank was lost between calls"
                                                       : "some rank did not reach a collective step within " +
                                                             tasks::readable_seconds(timeout_)});
    throw Error{*loss_};
  } catch (...) {
    keep_for_ever(std::make_shared<std::vector<std::byte>>(std::move(data)));
    throw;
  }
}

void Communicator::all_gather_bytes(std::span<const std::byte> own, void* all) const {
  std::vector<std::byte> data(own.size() * size_);
  std::ranges::copy(own, data.data() + own.size() * rank_);
  const auto start = [&](void* buffer, MPI_Request* request) {
    return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, buffer, static_cast<int>(own.size()), MPI_BYTE, handle_,
                          request);
  };
  std::ranges::copy(complete(std::move(data), start), static_cast<std::byte*>(all));
}

std::vector<std::byte> Communicator::unite(std::vector<std::byte> own) const {
  const auto count = static_cast<int>(own.size());
  return complete(std::move(own), [&](void* buffer, MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, buffer, count, MPI_BYTE, MPI_BOR, handle_, request);
  });
}

bool Communicator::all_of(bool own) const {
  return std::ranges::all_of(all_gather<char>(own ? 1 : 0), [](char theirs) { return theirs != 0; });
}

std::string Communicator::broadcast(std::string text, int root) const {
  if (size_ == 1) return text;
  text.resize(all_gather(text.size())[root]);
  const std::span bytes = std::as_writable_bytes(std::span{text});
  const auto start = [&](void* buffer, MPI_Request* request) {
    return MPI_Ibcast(buffer, static_cast<int>(text.size()), MPI_BYTE, root, handle_, request);
  };
  std::ranges::copy(complete({bytes.begin(), bytes.end()}, start), bytes.begin());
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

int Communicator::first_rank_on_node() const {
  if (size_ == 1) return 0;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  int first = rank_;
  MPI_Bcast(&first, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
  return first;
}

void keep_for_ever(std::shared_ptr<const void> memory) {
  if (!memory) return;
  static std::mutex mutex;
  static auto& kept = *new std::vector<std::shared_ptr<const void>>;
  const std::lock_guard lock{mutex};
  kept.push_back(std::move(memory));
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string first_line{text.data(), std::strcspn(text.data(), ",\n")};
  std::ranges::replace(first_line, '\t', ' ');
  return first_line;
}

}  // namespace poolfft::runtime
