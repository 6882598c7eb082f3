#include "bench/peers/peers.hpp"

#include <fmt/format.h>

#include <poolfft/error.hpp>

#include "bench/harness/cuda.hpp"

namespace poolfft::bench {
namespace {

/// One for any layout in one process, which runs only when named.
Peer further_peer(const char* name, MakePeer* make = nullptr, std::string (*obstacle)() = nullptr) {
  return {.name = name,
          .make = make,
          .needs_one_process = true,
          .obstacle = obstacle,
          .takes_layouts = true,
          .is_default = false};
}

std::vector<Peer> all_peers() {
  Peer fftw{.name = "fftw", .needs_one_process = true, .makes_round_trips = true, .takes_layouts = true};
  Peer fftw_serial = further_peer("fftw-serial");
  Peer ducc = further_peer("ducc");
  Peer fftw_mpi{.name = "fftw-mpi", .needs_launcher = true, .makes_round_trips = true};
  Peer heffte{.name = "heffte", .needs_launcher = true};
  Peer cufft{.name = "cufft", .needs_one_process = true, .takes_device_arrays = true};
#ifdef POOLFFT_BENCH_CUFFT
  cufft.make = make_cufft;
  cufft.obstacle = cuda::why_unavailable;
#endif
#ifdef POOLFFT_BENCH_FFTW
  fftw.make = make_fftw;
  fftw_serial.make = make_fftw_serial;
#endif
#ifdef POOLFFT_BENCH_DUCC
  ducc.make = make_ducc;
#endif
#ifdef POOLFFT_BENCH_FFTW_MPI
  fftw_mpi.make = make_fftw_mpi;
#endif
#ifdef POOLFFT_BENCH_HEFFTE
  heffte.make = make_heffte;
#endif
  const Peer exchange{.name = "exchange", .make = make_exchange, .needs_launcher = true, .is_default = false};
  return {fftw,
          fftw_serial,
          fftw_mpi,
          further_peer("onemkl", make_onemkl, why_no_onemkl),
          further_peer("onemkl-serial", make_onemkl_serial, why_no_onemkl),
          ducc,
          heffte,
          cufft,
          exchange,
          {.name = "sweeps", .make = make_sweeps, .takes_layouts = true}};
}

std::string obstacle_to(const Peer& peer) { return peer.obstacle != nullptr ? peer.obstacle() : ""; }

Peer named_peer(const Job& job, const std::string& name) {
  for (const Peer& peer : all_peers()) {
    if (peer.name != name) continue;
    if (peer.needs_one_process && job.ranks() > 1) {
      throw Error{ErrorKind::argument, fmt::format("--peers: {} runs in one process only", name)};
    }
    if (peer.needs_launcher && !job.uses_mpi()) {
      throw Error{ErrorKind::argument, fmt::format("--peers: {} runs under mpirun only", name)};
    }
    if (peer.make == nullptr) {
      throw Error{ErrorKind::unavailable, fmt::format("--peers: this build was made without {}", name)};
    }
    if (const std::string obstacle = obstacle_to(peer); !obstacle.empty()) {
      throw Error{ErrorKind::unavailable, fmt::format("--peers: {} cannot run: {}", name, obstacle)};
    }
    return peer;
  }
  throw Error{ErrorKind::argument,
              fmt::format("--peers: '{}' is not one of {}, or none", name, fmt::join(peer_names(), ", "))};
}

}  // namespace

std::vector<std::string> peer_names() {
  std::vector<std::string> names;
  for (const Peer& peer : all_peers()) names.push_back(peer.name);
  return names;
}

std::vector<Peer> choose_peers(const Job& job, const Settings& settings) {
  std::vector<Peer> chosen;
  if (settings.peers) {
    for (const std::string& name : *settings.peers) chosen.push_back(named_peer(job, name));
    return chosen;
  }
  for (const Peer& peer : all_peers()) {
    const bool fits = job.ranks() > 1 ? !peer.needs_one_process : !peer.needs_launcher;
    if (fits && peer.is_default && peer.make != nullptr && obstacle_to(peer).empty()) chosen.push_back(peer);
  }
  return chosen;
}

}  // namespace poolfft::bench
