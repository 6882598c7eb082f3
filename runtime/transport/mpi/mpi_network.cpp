// The module that holds all of the library's MPI calls.
#include <dlfcn.h>
#include <mpi.h>

#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#ifdef MPIX_ERR_PROC_FAILED
#define POOLFFT_HAS_ULFM
#endif
#endif

#include <algorithm>
#include <array>
#include <cstring>

#include <poolfft/error.hpp>

#include "runtime/transport/mpi/blocking_call.hpp"
#include "runtime/transport/mpi/datatype.hpp"
#include "runtime/transport/network.hpp"

namespace poolfft::runtime {
namespace {

// Open MPI before 5 tells how it was built, even with that support switched off. MPICH before 4.0.1 may
// abort.
#if (defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5) || \
    (defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40001300)
constexpr bool tells_cuda_support_truly = true;
#else
constexpr bool tells_cuda_support_truly = false;
#endif

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

int thread_level() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level;
}

bool thread_may_call_mpi() {
  int is_main = 0;
  MPI_Is_thread_main(&is_main);
  return is_main != 0 || thread_level() >= MPI_THREAD_SERIALIZED;
}

/// ULFM makes no subgroup of a communicator with dead ranks, and its shrinking would wait for a frozen one.
bool shrinks([[maybe_unused]] const Network::Survivors& survivors) {
#ifdef POOLFFT_HAS_ULFM
  return !survivors.some_may_live;
#else
  return false;
#endif
}

/// Blocks. Each `number` gives another communicator, or MPI_COMM_NULL.
MPI_Comm make_communicator(MPI_Comm parent, const Network::Survivors& survivors, int number) {
  MPI_Comm made = MPI_COMM_NULL;
#ifdef POOLFFT_HAS_ULFM
  if (shrinks(survivors)) {
    int left = 0;
    if (MPIX_Comm_shrink(parent, &made) == MPI_SUCCESS) MPI_Comm_size(made, &left);
    return left == std::ssize(survivors.ranks) ? made : MPI_COMM_NULL;
  }
#endif
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm_group(parent, &all);
  MPI_Group_incl(all, static_cast<int>(survivors.ranks.size()), survivors.ranks.data(), &some);
  // Falling, since Open MPI serves the lowest first, and earlier calls may be suspended.
  const int tag = 32767 - 2 * survivors.attempt - number;
  const auto make = [&] {
#if defined(POOLFFT_HAS_ULFM) && OMPI_MAJOR_VERSION >= 5
    if (survivors.some_are_dead) {
      const std::string name = "poolfft " + std::to_string(tag);
      return MPI_Comm_create_from_group(some, name.c_str(), MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
    }
#endif
    return MPI_Comm_create_group(parent, some, tag, &made);
  };
  const int status = make();
  MPI_Group_free(&all);
  MPI_Group_free(&some);
  return status == MPI_SUCCESS ? made : MPI_COMM_NULL;
}

class MpiNetwork final : public Network {
 public:
  explicit MpiNetwork(MPI_Comm original) : original_(original) {
    check_usable();
    if (original == MPI_COMM_NULL) throw Error(ErrorKind::argument, "the communicator is MPI_COMM_NULL");
    int is_inter = 0;
    MPI_Comm_test_inter(original, &is_inter);
    if (is_inter != 0)
      throw Error(ErrorKind::argument, "the communicator is an intercommunicator: merge it first");
    MPI_Comm_rank(original, &rank_);
    MPI_Comm_size(original, &size_);
    if (size_ == 1) return;
    if (MPI_Comm_dup(original, &own_) != MPI_SUCCESS)
      throw Error(ErrorKind::unavailable, "MPI cannot duplicate the communicator");
    // A failed request names the rank that was lost, which the host's handler could not pass on.
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN);
  }
  MpiNetwork(MPI_Comm original, MPI_Comm own) : original_(original), own_(own) {
    MPI_Comm_rank(own_, &rank_);
    MPI_Comm_size(own_, &size_);
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN);
  }
  MpiNetwork(const MpiNetwork&) = delete;
  MpiNetwork& operator=(const MpiNetwork&) = delete;
  ~MpiNetwork() override {
    if (own_ != MPI_COMM_NULL && !is_kept_ && mpi_is_running() && thread_may_call_mpi()) MPI_Comm_free(&own_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] CommunicatorHandle original() const override { return CommunicatorHandle(original_); }

  void check_usable() const override {
    if (!mpi_is_running())
      throw Error(ErrorKind::argument,
                  "a runtime on a communicator works only between MPI_Init and MPI_Finalize");
    if (!thread_may_call_mpi()) {
      throw Error(ErrorKind::argument,
                  "below MPI_THREAD_SERIALIZED, only the thread that called MPI_Init may use a "
                  "runtime on a communicator");
    }
  }

  [[nodiscard]] bool allows_threads() const override { return thread_level() == MPI_THREAD_MULTIPLE; }

  [[nodiscard]] bool takes_cuda_pointers() const override {
    static const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return tells_cuda_support_truly && query != nullptr && query() == 1;
  }

  [[nodiscard]] int first_rank_on_node() const override {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    int first = rank_;
    MPI_Bcast(&first, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    return first;
  }

  State start(Collective collective, std::span<std::byte> data, int root) override {
    const auto count = static_cast<int>(data.size() / (collective == Collective::all_gather ? size_ : 1));
    const int status =
        collective == Collective::all_gather
            ? MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, data.data(), count, MPI_BYTE, own_, &collective_)
        : collective == Collective::bitwise_or
            ? MPI_Iallreduce(MPI_IN_PLACE, data.data(), count, MPI_BYTE, MPI_BOR, own_, &collective_)
            : MPI_Ibcast(data.data(), count, MPI_BYTE, root, own_, &collective_);
    return status == MPI_SUCCESS ? test_collective() : State::failed;
  }

  State test_collective() override {
    int is_done = 0;
    if (MPI_Test(&collective_, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS) return State::failed;
    return is_done != 0 ? State::done : State::pending;
  }

  bool start(Mode mode, int peer, int tag, const Payload& payload) override {
    const Datatype layout{payload};
    MPI_Request request = MPI_REQUEST_NULL;
    const auto call = [&](auto function) {
      return function(payload.block.data, layout.count(), layout.type(), peer, tag, own_, &request);
    };
    if ((mode == Mode::receive ? call(MPI_Irecv) : call(mode == Mode::send ? MPI_Isend : MPI_Issend)) !=
        MPI_SUCCESS)
      return false;
    requests_.push_back(request);
    return true;
  }

  std::span<const Ended> test_requests() override {
    if (requests_.empty()) return {};
    int count = 0;
    indices_.resize(requests_.size());
    statuses_.resize(requests_.size());
    const int verdict = MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count,
                                     indices_.data(), statuses_.data());
    ended_.clear();
    for (int place = 0; place < count; ++place)
      ended_.push_back({static_cast<std::size_t>(indices_[place]),
                        verdict != MPI_SUCCESS && statuses_[place].MPI_ERROR != MPI_SUCCESS});
    std::ranges::sort(ended_, std::greater{}, &Ended::request);
    for (const Ended& ended : ended_) {
      requests_[ended.request] = requests_.back();
      requests_.pop_back();
    }
    return ended_;
  }

  void keep_for_ever() override { is_kept_ = true; }
  void cancel(std::size_t request) override { MPI_Cancel(&requests_[request]); }

  // Probing leaves no receive posted, which nobody could cancel once the host has finalised MPI.
  Arrival receive(int tag, std::span<std::byte> buffer) override {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    if (MPI_Improbe(MPI_ANY_SOURCE, tag, own_, &found, &message, &status) != MPI_SUCCESS)
      return {State::failed};
    if (found == 0) return {};
    const int outcome =
        MPI_Mrecv(buffer.data(), static_cast<int>(buffer.size()), MPI_BYTE, &message, MPI_STATUS_IGNORE);
    return {outcome == MPI_SUCCESS ? State::done : State::failed, status.MPI_SOURCE};
  }

  [[nodiscard]] std::vector<int> failed_ranks() const override {
    std::vector<int> ranks;
#ifdef POOLFFT_HAS_ULFM
    MPI_Group failed = MPI_GROUP_NULL;
    MPI_Group all = MPI_GROUP_NULL;
    if (MPIX_Comm_failure_ack(own_) != MPI_SUCCESS ||
        MPIX_Comm_failure_get_acked(own_, &failed) != MPI_SUCCESS)
      return ranks;
    MPI_Comm_group(own_, &all);
    int count = 0;
    MPI_Group_size(failed, &count);
    for (int member = 0; member < count; ++member)
      MPI_Group_translate_ranks(failed, 1, &member, all, &ranks.emplace_back());
    MPI_Group_free(&all);
    if (failed != MPI_GROUP_EMPTY) MPI_Group_free(&failed);
#endif
    return ranks;
  }

  [[nodiscard]] std::unique_ptr<Network> duplicate() const override {
    return std::make_unique<MpiNetwork>(own_);
  }

  // One for the host and one for poolfft. Duplicating the first would not bear a death.
  [[nodiscard]] std::unique_ptr<Network> among(const Survivors& survivors) const override {
    const auto made = std::make_shared<std::array<MPI_Comm, 2>>();
    const auto make = [made, survivors, parent = own_] {
      for (int number = 0; number < 2; ++number)
        (*made)[number] = make_communicator(parent, survivors, number);
    };
    const auto goes_on = [&] { return survivors.goes_on(shrinks(survivors)); };
    if (!run_blocking_call(make, goes_on, survivors.seconds) || std::ranges::count(*made, MPI_COMM_NULL) > 0)
      return nullptr;
    return std::make_unique<MpiNetwork>((*made)[0], (*made)[1]);
  }

  void abort_job() const override { MPI_Abort(own_, 1); }

 private:
  MPI_Comm original_;
  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  MPI_Request collective_ = MPI_REQUEST_NULL;
  bool is_kept_ = false;
  std::vector<MPI_Request> requests_;
  std::vector<int> indices_;
  std::vector<MPI_Status> statuses_;
  std::vector<Ended> ended_;
};

class LinkedMpi final : public MpiLibrary {
 public:
  [[nodiscard]] std::unique_ptr<Network> connect(CommunicatorHandle original) const override {
    return std::make_unique<MpiNetwork>(MPI_Comm(original));
  }
  [[nodiscard]] CommunicatorHandle null_communicator() const override {
    return CommunicatorHandle(MPI_COMM_NULL);
  }
  [[nodiscard]] CommunicatorHandle from_fortran(int communicator) const override {
    return mpi_is_running() ? CommunicatorHandle(MPI_Comm_f2c(communicator)) : null_communicator();
  }
  [[nodiscard]] int to_fortran(CommunicatorHandle communicator) const override {
    if (!mpi_is_running())
      throw Error(ErrorKind::argument, "a communicator has a handle only while MPI runs");
    return MPI_Comm_c2f(MPI_Comm(communicator));
  }
  [[nodiscard]] std::string version() const override {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    std::string first_line{text.data(), std::strcspn(text.data(), ",\n")};
    std::ranges::replace(first_line, '\t', ' ');
    return first_line;
  }
};

}  // namespace
}  // namespace poolfft::runtime

const poolfft::runtime::MpiLibrary* poolfft_mpi_library() { return new poolfft::runtime::LinkedMpi; }
