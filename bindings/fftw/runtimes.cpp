#include "fftw/runtimes.hpp"

#include <atomic>
#include <thread>

#include "fftw/real_fftw.hpp"
#include "fftw/settings.hpp"

namespace poolfft::fftw {

int wanted_workers(Precision precision) {
  if (settings().workers < 0) return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return settings().workers > 0 ? settings().workers : host_threads(precision);
}

Runtime start_runtime(int workers, const std::function<Runtime(const RuntimeOptions&)>& start) {
  try {
    try {
      return start({.workers = workers});
    } catch (const Error& error) {
      // StarPU may have been built for fewer workers.
      if (error.kind() != ErrorKind::unavailable) throw;
      return start({});
    }
  } catch (const Error& error) {
    throw Error{ErrorKind::setting, error.what()};
  }
}

std::string reason_after(const Error& error) {
  static std::atomic<bool> has_warned = false;
  if (error.kind() == ErrorKind::setting && !has_warned.exchange(true) && settings().rank == 0)
    warn(std::string{error.what()} + "; FFTW runs the plans that this affects");
  return error.what();
}

}  // namespace poolfft::fftw
