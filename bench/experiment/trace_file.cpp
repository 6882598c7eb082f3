#include "bench/experiment/trace_file.hpp"

#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "bench/file_format.hpp"

namespace poolfft::experiment {
namespace {

using Json = nlohmann::json;

constexpr bench::FileFormat trace_format{"poolfft-trace", 1};
constexpr double microsecond = 1e-6;
/// Finer than a report's pixels.
constexpr double spans_in_lane = 600;
/// Reports zoom in on these.
constexpr std::size_t last_spans_kept = 100;
constexpr std::size_t most_faults = 200;

/// A task's points times the axes that it transforms.
double work_of(const Json& task) {
  auto work = static_cast<double>(std::ranges::count_if(
      task.at("name").get_ref<const std::string&>(), [](char axis) { return axis >= 'X' && axis <= 'Z'; }));
  // As "[0:4, 2:3, 0:8]".
  std::istringstream box{task.at("args").at("box").get_ref<const std::string&>()};
  char separator = 0;
  for (Index start = 0, end = 0; box >> separator >> start >> separator >> end;) work *= end - start;
  return work;
}

void join_short_spans(std::vector<Span>& spans, double resolution) {
  std::ranges::sort(spans, {}, &Span::start);
  std::vector<Span> joined;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const Span& span = spans[index];
    if (!joined.empty() && index + last_spans_kept < spans.size() &&
        span.end - joined.back().start < resolution) {
      joined.back().end = span.end;
    } else {
      joined.push_back(span);
    }
  }
  spans = std::move(joined);
}

/// Takes events one at a time, since a trace of single lines has too many to hold as JSON.
class Collector {
 public:
  Collector(int first_call, int last_call) : first_call_(first_call), last_call_(last_call) {}

  void add(const Json& event) {
    const std::string category = event.value("cat", "");
    if (category != "task" && category != "call" && category != "fault") return;
    const int rank = event.at("pid");
    const double start = event.at("ts").get<double>() * microsecond;
    // A worker that is idle or gone in this call still gets its lane.
    Lane* const lane = category == "task" ? &lane_of(rank, event.at("tid")) : nullptr;
    if (const int call = event.at("args").at("call"); call < first_call_ || call > last_call_) return;
    if (category == "fault") {
      // These two last, and strike at no moment in particular.
      const std::string name = event.at("name");
      if (!name.starts_with("slow") && !name.starts_with("link") && faults_.size() < most_faults) {
        faults_.push_back({rank, start, name});
      }
      return;
    }
    const double end = start + event.at("dur").get<double>() * microsecond;
    first_ = std::min(first_, start);
    last_ = std::max(last_, end);
    if (lane == nullptr) return;
    lane->spans.push_back({start, end, event.at("name")});
    lane->work += work_of(event);
  }

  Timeline finish() {
    if (last_ < first_) return {};
    Timeline timeline{last_ - first_};
    for (auto& [worker, lane] : lanes_) {
      join_short_spans(lane.spans, timeline.seconds / spans_in_lane);
      for (Span& span : lane.spans) span = {span.start - first_, span.end - first_, span.stage};
      timeline.lanes.push_back(std::move(lane));
    }
    for (const auto& [rank, time, name] : faults_) {
      timeline.faults.push_back({rank, std::clamp(time, first_, last_) - first_, name});
    }
    return timeline;
  }

 private:
  Lane& lane_of(int rank, int worker) {
    return lanes_.try_emplace({rank, worker}, Lane{rank, worker}).first->second;
  }

  int first_call_;
  int last_call_;
  double first_ = std::numeric_limits<double>::max();
  double last_ = std::numeric_limits<double>::lowest();
  std::map<std::pair<int, int>, Lane> lanes_;
  std::vector<Mark> faults_;
};

}  // namespace

Timeline timeline_in(std::string_view trace, int first_call, int last_call) {
  Collector collector{first_call, last_call};
  bool is_version = false;
  const auto take_event = [&](int depth, Json::parse_event_t step, const Json& parsed) {
    // It comes before the events, which a later version may change.
    if (is_version && parsed.is_number_integer()) trace_format.refuse_if_newer("the trace", parsed);
    is_version = depth == 1 && step == Json::parse_event_t::key && parsed == "version";
    const bool is_event = depth == 2 && step == Json::parse_event_t::object_end;
    if (is_event) collector.add(parsed);
    return !is_event;
  };
  try {
    const Json rest = Json::parse(trace, take_event);
    return rest.at("format").get<std::string>() == trace_format.name ? collector.finish() : Timeline{};
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace poolfft::experiment
