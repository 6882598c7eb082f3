// What belongs to a process or a thread, and does not pass to another by itself.
#pragma once

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include <poolfft/error.hpp>

namespace poolfft::runtime {

/// The process in which it was made. A child of fork has that one's memory, but none of its other threads.
class Origin {
 public:
  [[nodiscard]] bool is_inherited() const { return forks_ != forks(); }

 private:
  static int& forks() {
    static int count = 0;
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++count; });
    return count;
  }

  int forks_ = forks();
};

/// The rounding of the thread that made it, and whether that one flushes denormal numbers to zero.
class FloatingPointMode {
 public:
  FloatingPointMode() { fegetmode(&mode_); }
  void apply_to_this_thread() const { fesetmode(&mode_); }
  bool operator==(const FloatingPointMode& other) const {
    return std::memcmp(&mode_, &other.mode_, sizeof mode_) == 0;
  }

 private:
  femode_t mode_{};
};

/// Throws Error.
template <class Body>
std::thread start_thread(Body body) {
  try {
    return std::thread{std::move(body)};
  } catch (const std::system_error& error) {
    throw Error(ErrorKind::unavailable, std::string{"the system refuses another thread: "} + error.what());
  }
}

/// Growing a file beyond `ulimit -f` raises a signal.
inline bool file_may_have(rlim_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= bytes;
}

/// Owns a file descriptor. A negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

}  // namespace poolfft::runtime
