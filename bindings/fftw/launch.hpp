// What `poolfft run` and the libraries that it preloads have to agree on.
#pragma once

#include <cstdlib>
#include <initializer_list>

namespace poolfft::fftw {

inline constexpr const char* plans_variable = "POOLFFT_FFTW_PLANS";
inline constexpr const char* report_variable = "POOLFFT_FFTW_REPORT";
inline constexpr const char* check_variable = "POOLFFT_FFTW_CHECK";

/// Holds the path in /proc of an empty memfd, to which each process that plans writes. A path outlasts the
/// programs that close inherited descriptors, and leaves no file behind.
inline constexpr const char* mark_variable = "POOLFFT_FFTW_MARK";
inline constexpr const char* mark_name = "poolfft-run";

/// 0 in a process that nothing launched.
inline int launcher_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK",
                           "PALS_RANKID", "SLURM_PROCID"}) {
    if (const char* const rank = std::getenv(name)) return std::atoi(rank);
  }
  return 0;
}

}  // namespace poolfft::fftw
