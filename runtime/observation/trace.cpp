#include "runtime/observation/trace.hpp"

#include <fmt/compile.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

namespace poolfft::runtime {
namespace {

/// A host may exit with its runtime alive.
class LivingTraces {
 public:
  static LivingTraces& instance() {
    static LivingTraces& all = *new LivingTraces;
    return all;
  }
  void set(Trace* trace, bool lives) {
    const std::lock_guard lock{mutex_};
    lives ? void(traces_.insert(trace)) : void(traces_.erase(trace));
  }

 private:
  LivingTraces() {
    std::atexit([] {
      const std::lock_guard lock{instance().mutex_};
      for (Trace* trace : instance().traces_) trace->flush_quietly();
    });
  }
  std::mutex mutex_;
  std::set<Trace*> traces_;
};

/// In whole tenths, so that spans which follow each other never seem to overlap.
std::string microseconds(double seconds) {
  const auto tenths = static_cast<Index>(std::max(0.0, seconds) * 1e7);
  return fmt::format(FMT_COMPILE("{}.{}"), tenths / 10, tenths % 10);
}

}  // namespace

Trace::Trace(std::optional<JsonList> file, int rank, std::span<const std::string> worker_kinds, double start,
             Clock& clock)
    : file_(std::move(file)), rank_(rank), clock_(clock), start_(start) {
  if (!is_on()) return;
  name_row("process_name", 0,
           (&clock == &Clock::real() ? "rank " : "simulated rank ") + std::to_string(rank));
  name_row("thread_name", calls_row, "calls");
  for (int worker = 0; worker < std::ssize(worker_kinds); ++worker)
    name_row("thread_name", worker, "worker " + std::to_string(worker) + " (" + worker_kinds[worker] + ")");
  LivingTraces::instance().set(this, true);
}

JsonList Trace::open_file(const std::string& path, bool is_simulated) {
  return {path, trace_format, is_simulated};
}

Trace::~Trace() {
  if (!is_on()) return;
  LivingTraces::instance().set(this, false);
  flush_quietly();
}

void Trace::name_row(const char* kind, int row, const std::string& name) {
  events_ += ",\n" +
             nlohmann::ordered_json{
                 {"ph", "M"}, {"name", kind}, {"pid", rank_}, {"tid", row}, {"args", {{"name", name}}}}
                 .dump();
}

// Building a JSON value would take longer than the smallest tasks do.
void Trace::add_event(std::string_view category, std::string_view name, int row, double start,
                      std::optional<double> end, Index call, std::string_view arguments) {
  fmt::format_to(
      std::back_inserter(events_),
      FMT_COMPILE(",\n"
                  R"({{"cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},{}{},"args":{{"call":{}{}}}}})"),
      category, name, rank_, row, microseconds(start - start_),
      end ? R"("ph":"X","dur":)" : R"("ph":"i","s":"t")", end ? microseconds(*end - start) : "", call,
      arguments);
}

void Trace::add_task(std::string_view stage, int worker, double start, double end, Index call, int home,
                     const Box& box) {
  const std::string arguments =
      fmt::format(FMT_COMPILE(R"(,"home":{},"box":"[{}:{}, {}:{}, {}:{}]")"), home, box.start[0], box.end(0),
                  box.start[1], box.end(1), box.start[2], box.end(2));
  const std::lock_guard lock{mutex_};
  add_event("task", stage, worker, start, end, call, arguments);
}

void Trace::add_call(Index call, double start, double end) {
  const std::lock_guard lock{mutex_};
  add_event("call", "call", calls_row, start, end, call);
}

void Trace::add_transfer(std::string_view name, double start, double end, Index call, int peer, Index bytes) {
  const std::lock_guard lock{mutex_};
  const auto lane = static_cast<int>(
      std::ranges::find_if(transfer_rows_, [&](double free_at) { return free_at <= start; }) -
      transfer_rows_.begin());
  if (lane == std::ssize(transfer_rows_)) {
    transfer_rows_.push_back(0);
    name_row("thread_name", transfers_row + lane, "transfers");
  }
  transfer_rows_[lane] = end;
  add_event("transfer", name, transfers_row + lane, start, end, call,
            fmt::format(FMT_COMPILE(R"(,"peer":{},"bytes":{})"), peer, bytes));
}

void Trace::add_instant(std::string_view category, std::string_view name, int row, Index call) {
  if (!is_on()) return;
  // The name may be an error's message.
  const std::string quoted =
      nlohmann::ordered_json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  const std::lock_guard lock{mutex_};
  add_event(category, quoted.substr(1, quoted.size() - 2), row, clock_.time(), std::nullopt, call);
}

void Trace::flush() {
  // The parent writes what happened before the fork, and a child has no row.
  if (origin_.is_inherited()) return events_.clear();
  const std::lock_guard lock{mutex_};
  last_flush_ = now();
  if (events_.empty()) return;
  file_->append(events_.substr(2));  // Without the first comma.
  events_.clear();
}

void Trace::flush_if_due() {
  constexpr double seconds_between_writes = 0.1;
  if (!is_on()) return;
  if (const std::lock_guard lock{mutex_}; now() - last_flush_ < seconds_between_writes) return;
  flush();
}

void Trace::flush_quietly() noexcept {
  try {
    if (is_on()) flush();
  } catch (const std::exception&) {
    events_.clear();
  }
}

}  // namespace poolfft::runtime
