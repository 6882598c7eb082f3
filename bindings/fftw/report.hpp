// What `--report` and `--check` print when the process exits.
#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "fftw/transform.hpp"

namespace poolfft::fftw {

/// Of all plans that look alike. Any thread may count.
struct Usage {
  void count_call(std::chrono::nanoseconds time, bool was_declined);
  void count_check(double difference);

  std::atomic<Index> plans = 0;
  std::atomic<Index> calls = 0;
  /// Calls of a plan of poolfft's whose arrays it left to FFTW.
  std::atomic<Index> declined_calls = 0;
  std::atomic<Index> checked_calls = 0;
  std::atomic<Index> nanoseconds = 0;
  std::atomic<double> largest_difference = 0;
};

/// The result lives as long as the process.
Usage& count_plan(const std::string& description, const Choice& choice);

}  // namespace poolfft::fftw
