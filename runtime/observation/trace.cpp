#include "runtime/observation/trace.hpp"

#include <charconv>
#include <cstdlib>
#include <set>

#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {
namespace {

/// This machine's clock at the moment at which rank 0's process began its first trace.
double common_origin(const Communicator& communicator, const std::vector<int>& hosts) {
  static const double first_trace = now();
  // Ranks leave a quick collective within its duration of each other.
  struct Sample {
    double end;
    double duration;
  };
  double offset = 0;
  double best = 1e9;
  for (int round = 0; round < 8; ++round) {
    const double start = now();
    std::ignore = communicator.all_of(true);
    const double end = now();
    const std::vector<Sample> all = communicator.all_gather(Sample{end, end - start});
    const Sample& here = all[hosts[communicator.rank()]];
    if (std::max(here.duration, all[0].duration) >= best) continue;
    best = std::max(here.duration, all[0].duration);
    offset = here.end - all[0].end;
  }
  return communicator.all_gather(first_trace)[0] + offset;
}

/// As it may stand between JSON's quotes.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return result;
}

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

}  // namespace

Trace::Trace(const std::string& path, const Communicator& communicator, const std::vector<int>& hosts,
             std::span<const std::string> worker_kinds)
    : rank_(communicator.rank()) {
  if (path.empty()) return;
  const auto open = [&] { file_ = open_file(path, false); };
  communicator.together([&] {
    if (rank_ == 0) open();
  });
  communicator.together([&] {
    if (rank_ != 0) open();
  });
  origin_ = common_origin(communicator, hosts);
  name_rows("rank ", worker_kinds);
  LivingTraces::instance().set(this, true);
}

Trace::Trace(std::optional<JsonList> file, int rank, Clock& clock, std::span<const std::string> worker_kinds)
    : file_(std::move(file)), rank_(rank), clock_(clock) {
  if (is_on()) name_rows("simulated rank ", worker_kinds);
}

JsonList Trace::open_file(const std::string& path, bool is_simulated) {
  return {path, trace_format, is_simulated};
}

void Trace::name_rows(const std::string& rank_name, std::span<const std::string> worker_kinds) {
  name_row("process_name", 0, rank_name + std::to_string(rank_));
  name_row("thread_name", calls_row, "calls");
  for (int worker = 0; worker < std::ssize(worker_kinds); ++worker)
    name_row("thread_name", worker, "worker " + std::to_string(worker) + " (" + worker_kinds[worker] + ")");
}

Trace::~Trace() {
  if (!is_on()) return;
  LivingTraces::instance().set(this, false);
  flush_quietly();
}

void Trace::put(Index number) {
  std::array<char, 24> digits;
  events_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void Trace::put_microseconds(double seconds) {
  const auto tenths = static_cast<Index>(std::max(0.0, seconds) * 1e7);
  put(tenths / 10);
  events_ += '.';
  put(tenths % 10);
}

void Trace::name_row(const char* kind, int row, const std::string& name) {
  events_
      .append(
          ",\n"
          R"({"ph":"M","name":")")
      .append(kind)
      .append(R"(","pid":)");
  put(rank_);
  events_ += R"(,"tid":)";
  put(row);
  events_.append(R"(,"args":{"name":")").append(name).append("\"}}");
}

void Trace::begin_event(std::string_view category, std::string_view name, int row, double start,
                        std::optional<double> end, Index call) {
  events_
      .append(
          ",\n"
          R"({"cat":")")
      .append(category)
      .append(R"(","name":")")
      .append(name)
      .append(R"(","pid":)");
  put(rank_);
  events_ += R"(,"tid":)";
  put(row);
  events_ += R"(,"ts":)";
  put_microseconds(start - origin_);
  events_ += end ? R"(,"ph":"X","dur":)" : R"(,"ph":"i","s":"t")";
  if (end) put_microseconds(*end - start);
  events_ += R"(,"args":{"call":)";
  put(call);
}

void Trace::add_task(std::string_view stage, int worker, double start, double end, Index call, int home,
                     const Box& box) {
  const std::lock_guard lock{mutex_};
  begin_event("task", stage, worker, start, end, call);
  events_ += R"(,"home":)";
  put(home);
  events_ += R"(,"box":"[)";
  for (int axis = 0; axis < 3; ++axis) {
    put(box.start[axis]);
    events_ += ':';
    put(box.end(axis));
    events_ += axis < 2 ? ", " : "]\"}}";
  }
}

void Trace::add_call(Index call, double start, double end) {
  const std::lock_guard lock{mutex_};
  begin_event("call", "call", calls_row, start, end, call);
  events_ += "}}";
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
  begin_event("transfer", name, transfers_row + lane, start, end, call);
  events_ += R"(,"peer":)";
  put(peer);
  events_ += R"(,"bytes":)";
  put(bytes);
  events_ += "}}";
}

void Trace::add_instant(std::string_view category, std::string_view name, int row, Index call) {
  if (!is_on()) return;
  const std::lock_guard lock{mutex_};
  // The name may be an error's message.
  begin_event(category, escaped(name), row, clock_.time(), std::nullopt, call);
  events_ += "}}";
}

void Trace::flush() {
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
