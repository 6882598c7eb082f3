// Giving up and taking the GIL on any thread, also while the interpreter ends.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace poolfft::python {

/// Before Python 3.14, a thread that asks for the GIL of an ending interpreter is unwound by pthread_exit,
/// which aborts the process in any destructor. Such a thread sleeps instead, as in later versions.
template <class Take>
void take_or_sleep(const Take& take) noexcept {
  try {
    take();
  } catch (...) {
    for (;;) pause();
  }
}

class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    take_or_sleep([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

class GilHeld {
 public:
  GilHeld() {
    take_or_sleep([this] { state_ = PyGILState_Ensure(); });
  }
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_{};
};

}  // namespace poolfft::python
