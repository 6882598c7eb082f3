// What poolfft is timed against. A new peer is one file here and one row in peers.cpp.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/harness/contender.hpp"

namespace poolfft::bench {

/// Collective. Gives nothing, on all ranks, if the peer cannot plan the problem.
using MakePeer = std::unique_ptr<Contender>(const Arena& arena);

MakePeer make_cufft;
MakePeer make_ducc;
MakePeer make_exchange;
MakePeer make_fftw;
MakePeer make_fftw_mpi;
MakePeer make_fftw_serial;
MakePeer make_heffte;
MakePeer make_onemkl;
MakePeer make_onemkl_serial;
MakePeer make_sweeps;

/// Empty where oneMKL is installed.
std::string why_no_onemkl();

struct Peer {
  std::string name;
  /// Null if this build lacks it.
  MakePeer* make = nullptr;
  bool needs_one_process = false;
  bool needs_launcher = false;
  bool takes_device_arrays = false;
  /// Gives the reason if this machine cannot run it. Null if any can.
  std::string (*obstacle)() = nullptr;
  /// It also runs the convolution and the Taylor-Green step.
  bool makes_round_trips = false;
  /// It also runs problems that are not plain.
  bool takes_layouts = false;
  /// It runs without being named.
  bool is_default = true;

  [[nodiscard]] bool can_run(const Problem& problem) const {
    if (problem.workload == Workload::transform) return takes_layouts || problem.is_plain();
    return makes_round_trips && problem.workload != Workload::batch;
  }
};

std::vector<std::string> peer_names();

/// The peers that `settings` asks for. Throws if one of them cannot run in this job.
std::vector<Peer> choose_peers(const Job& job, const Settings& settings);

}  // namespace poolfft::bench
