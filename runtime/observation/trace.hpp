// What happened when, in Chrome's trace format.
#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <poolfft/box.hpp>

#include "runtime/observation/json_list.hpp"
#include "runtime/platform/clock.hpp"
#include "runtime/transport/communicator.hpp"

namespace poolfft::runtime {

/// Each rank adds to the one file by itself, so that what it saw is kept when another dies. Any thread may
/// call it. Times are `clock()`'s.
class Trace {
 public:
  /// Rows of a rank beside its workers'.
  static constexpr int calls_row = 1000;
  static constexpr int transfers_row = 1001;

  /// Collective. With no path it records nothing. `hosts` has the lowest rank of each rank's machine. Throws
  /// Error.
  Trace(const std::string& path, const Communicator& communicator, const std::vector<int>& hosts,
        std::span<const std::string> worker_kinds);
  /// For a simulated rank, whose clock starts at 0. With no file it records nothing.
  Trace(std::optional<JsonList> file, int rank, Clock& clock, std::span<const std::string> worker_kinds);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Throws Error.
  [[nodiscard]] static JsonList open_file(const std::string& path, bool is_simulated);

  [[nodiscard]] bool is_on() const { return file_.has_value(); }
  [[nodiscard]] Clock& clock() const { return clock_; }

  void add_task(std::string_view stage, int worker, double start, double end, Index call, int home,
                const Box& box);
  void add_call(Index call, double start, double end);
  void add_transfer(std::string_view name, double start, double end, Index call, int peer, Index bytes);
  void add_instant(std::string_view category, std::string_view name, int row, Index call);

  /// Throws Error.
  void flush();
  /// Between calls. Writes unless it has just done so. Throws Error.
  void flush_if_due();
  /// On the way out, where nobody could be told of a failure.
  void flush_quietly() noexcept;

 private:
  void name_rows(const std::string& rank_name, std::span<const std::string> worker_kinds);
  void name_row(const char* kind, int row, const std::string& name);
  /// Up to the value of the first argument, which is the call.
  void begin_event(std::string_view category, std::string_view name, int row, double start,
                   std::optional<double> end, Index call);
  void put(Index number);
  void put_microseconds(double seconds);

  std::optional<JsonList> file_;
  int rank_;
  Clock& clock_ = Clock::real();
  double origin_ = 0;
  double last_flush_ = 0;
  std::mutex mutex_;
  std::string events_;
  std::vector<double> transfer_rows_;  // When each is free again: the spans of a row must not overlap.
};

}  // namespace poolfft::runtime
