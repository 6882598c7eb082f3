#include "soak_strikes.hpp"

#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <array>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string>

namespace poolfft::strikes {
namespace {

struct Strike {
  int signal = 0;
  std::array<char, 16> event{};
  int count = 0;
  long microseconds = 0;
  void (*on_strike)() = nullptr;
  bool is_counting = false;
} strike;

void count_call() {
  if (!strike.is_counting || strike.count-- != 0) return;
  strike.on_strike();
  if (strike.microseconds == 0) return void(std::raise(strike.signal));
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = strike.signal;
  timer_t timer{};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  const itimerspec once{{}, {strike.microseconds / 1'000'000, strike.microseconds % 1'000'000 * 1000}};
  timer_settime(timer, 0, &once, nullptr);
}

}  // namespace

void arm(std::string_view word, int own_rank, void (*on_strike)()) {
  Strike read{.on_strike = on_strike};
  int rank = -1;
  // NOLINTNEXTLINE(cert-err34-c): soak.py writes these.
  const int fields = std::sscanf(std::string{word}.c_str(), "strike=%d:%d:%15[^:]:%d:%ld", &rank,
                                 &read.signal, read.event.data(), &read.count, &read.microseconds);
  if (fields == 5 && rank == own_rank) strike = read;
}

void reach(std::string_view event) {
  if (strike.is_counting || event != strike.event.data()) return;
  strike.is_counting = true;
  count_call();
}

}  // namespace poolfft::strikes

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)

int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  constexpr int membership_tag = 3;
  poolfft::strikes::count_call();
  if (tag == membership_tag) poolfft::strikes::reach("loss");
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}

int MPI_Iallgather(const void* own, int own_count, MPI_Datatype own_type, void* all, int count,
                   MPI_Datatype type, MPI_Comm communicator, MPI_Request* request) {
  poolfft::strikes::count_call();
  return PMPI_Iallgather(own, own_count, own_type, all, count, type, communicator, request);
}

int MPI_Comm_create_group(MPI_Comm parent, MPI_Group group, int tag, MPI_Comm* made) {
  poolfft::strikes::count_call();
  poolfft::strikes::reach("regroup");
  return PMPI_Comm_create_group(parent, group, tag, made);
}

#ifdef MPIX_ERR_PROC_FAILED
int MPIX_Comm_shrink(MPI_Comm parent, MPI_Comm* made) {
  poolfft::strikes::count_call();
  poolfft::strikes::reach("regroup");
  return PMPIX_Comm_shrink(parent, made);
}
#endif

#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
