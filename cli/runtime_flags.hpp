// The flags that go to the library as text, in `RuntimeOptions::flags`. The library parses and checks them.
#pragma once

#include <array>

namespace poolfft::cli {

struct RuntimeFlag {
  const char* name;
  const char* value;  ///< Empty for a switch, which is given as "1".
  const char* help;
};

inline constexpr auto runtime_flags = std::to_array<RuntimeFlag>({
    {"workers", "N", "CPU workers of each process (default: its cores)"},
    {"devices", "LIST", "cpu, cuda, opencl, a list, or all (default): the CPUs and every real GPU"},
    {"device-memory", "SIZE", "The most memory to use on each device, such as 2GiB"},
    {"gpu-aware-mpi", "NAME", "Give MPI a GPU's memory: on, off, or auto (default) where MPI can tell"},
    {"policy", "NAME", "z-first (default), mixed, owner, static, one of StarPU's, or a shared object"},
    {"grain", "GRAIN", "Lines in a task: auto (default), line, plane, stage or a number"},
    {"fusion", "NAME", "Run a plane's two axes as one task: auto (default), fused or unfused"},
    {"block", "N", "Strided lines side by side in a task: auto (default) or a number"},
    {"waves", "N", "Parts in which a stage crosses between nodes: auto (default), or 1 for no overlap"},
    {"tolerance", "ERROR",
     "The relative L2 error that may be spent on sending fewer bits between nodes (default: 0)"},
    {"effort", "NAME", "estimate (default), or measure to tune plans that have no wisdom"},
    {"wisdom", "FILE", "Use the tuner's results in this file, and add new ones"},
    {"codelet", "NAME", "auto (default), or fftw to leave the SIMD kernels out"},
    {"simd", "TARGET", "auto (default), or one of the targets that 'info' lists"},
    {"transport", "NAME", "Between ranks: auto (default), shared or messages"},
    {"ranks-per-node", "N", "Split each node into pretend nodes of N ranks"},
    {"wave-buffers", "N", "Waves that a rank may have in flight between nodes"},
    {"synchronous-sends", "", "Send with MPI_Issend, to show that nothing relies on MPI's buffering"},
    {"inject", "FAULTS", "Faults to inject, such as slow:rank=1,factor=4"},
    {"stats", "FILE", "Write the statistics of every run as JSON"},
    {"trace", "FILE", "Write a Chrome trace of all ranks, which Perfetto opens"},
    {"timeout", "TIME", "Silence after which a rank in a call counts as lost (default: 60s; 0 for never)"},
    {"join-timeout", "TIME", "The same for a rank that has yet to join (default: never)"},
    {"resilient", "", "Finish although a rank dies or freezes"},
});

}  // namespace poolfft::cli
