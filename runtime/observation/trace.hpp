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
#include "runtime/platform/process.hpp"

namespace poolfft::runtime {

/// Each rank adds to the one file by itself, so that what it saw is kept when another dies. Any thread may
/// call it. Times are `clock()`'s.
class Trace {
 public:
  /// Rows of a rank beside its workers'.
  static constexpr int calls_row = 1000;
  static constexpr int transfers_row = 1001;

  /// With no file it records nothing. Times count from `start`.
  Trace(std::optional<JsonList> file, int rank, std::span<const std::string> worker_kinds, double start,
        Clock& clock = Clock::real());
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
  void name_row(const char* kind, int row, const std::string& name);
  /// `arguments` follow the call, each after a comma.
  void add_event(std::string_view category, std::string_view name, int row, double start,
                 std::optional<double> end, Index call, std::string_view arguments = "");

  std::optional<JsonList> file_;
  int rank_;
  Clock& clock_;
  double start_;
  Origin origin_;
  double last_flush_ = 0;
  std::mutex mutex_;
  std::string events_;
  std::vector<double> transfer_rows_;  // When each is free again: the spans of a row must not overlap.
};

}  // namespace poolfft::runtime
