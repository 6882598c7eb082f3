// The variables of this layer. `poolfft run` sets them from its flags.
#pragma once

#include <string>

#include <poolfft/export.hpp>

namespace poolfft::fftw {

/// Which plans poolfft runs.
enum class Share { faster, all, none };

struct Settings {
  Share share = Share::faster;
  bool reports = false;
  bool checks = false;
  /// POOLFFT_WORKERS, or 0 where the host's number of threads counts. -1 stands for all cores.
  int workers = 0;
  /// As the launcher tells it, since this layer may not ask MPI.
  int rank = 0;
};

/// Read once. A bad value gets a warning, and leaves all plans to FFTW.
POOLFFT_API const Settings& settings();

/// Writes "poolfft: MESSAGE" to standard error.
POOLFFT_API void warn(const std::string& message);

/// Lets a `poolfft run` above this process know that it has planned.
void tell_launching_command();

}  // namespace poolfft::fftw
