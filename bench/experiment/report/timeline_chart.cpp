#include <fmt/core.h>

#include <set>

#include "bench/experiment/report/charts.hpp"
#include "bench/experiment/report/svg.hpp"

namespace poolfft::experiment {
namespace {

constexpr double name_width = 84;
constexpr double plot_width = 312;
constexpr double lane_pitch = 28;
constexpr double lane_height = 22;
constexpr double heading_height = 24;
constexpr double axis_height = 24;
constexpr double legend_pitch = 18;
/// Of the slowest worker. A fast one's are then still wide enough to see.
constexpr double tasks_in_tail = 12;
constexpr std::size_t most_lanes = 32;

using Worker = std::pair<int, int>;

std::string_view colour_of_stage(const std::string& stage) {
  constexpr std::array<std::string_view, 4> stages{"Z", "YX", "Y", "X"};
  return colour(std::ranges::find(stages, stage) - stages.begin());
}

double end_of_tasks(const Timeline& timeline) {
  double end = 0;
  for (const Lane& lane : timeline.lanes) {
    for (const Span& span : lane.spans) end = std::max(end, span.end);
  }
  return end;
}

class TimelineChart {
 public:
  /// With a `tail`, it shows only that many seconds, up to the end of each call's last task.
  explicit TimelineChart(const Group& group, std::optional<double> tail = {})
      : group_(group), is_tail_(tail.has_value()) {
    std::set<Worker> workers;
    for (const Summary* summary : group) {
      const Timeline& timeline = summary->results->timeline;
      longest_ = tail.value_or(std::max(longest_, timeline.seconds));
      const double origin = origin_of(timeline);
      for (const Mark& fault : timeline.faults) has_faults_ = has_faults_ || is_shown(fault.time - origin);
      for (const Lane& lane : timeline.lanes) {
        workers.emplace(lane.rank, lane.worker);
        for (const Span& span : lane.spans) {
          if (span.end > origin) stages_.insert(span.stage);
        }
      }
    }
    all_workers_ = workers.size();
    has_ranks_ = !workers.empty() && workers.rbegin()->first > 0;
    choose_lanes({workers.begin(), workers.end()});
  }

  std::string draw() {
    double top = 0;
    for (const Summary* summary : group_) {
      draw_panel(*summary, {name_width, top + heading_height});
      top += heading_height + plot_height() + axis_height;
    }
    const double bottom = draw_legend({0, top + 14});
    return svg_.finish(chart_width, bottom + 8,
                       is_tail_ ? "Each worker's last tasks" : "Each worker's tasks over time");
  }

 private:
  /// The time at the left edge.
  [[nodiscard]] double origin_of(const Timeline& timeline) const {
    return is_tail_ ? end_of_tasks(timeline) - longest_ : 0;
  }
  [[nodiscard]] bool is_shown(double since_origin) const {
    return since_origin >= 0 && since_origin <= longest_;
  }

  [[nodiscard]] double factor_of(const Worker& worker) const {
    return group_.front()->subject().slowdown.value_or(Slowdown{}).factor_of(worker.first, worker.second);
  }

  /// Where there are too many, slow workers get up to half of the room.
  void choose_lanes(const std::vector<Worker>& workers) {
    std::set<Worker> chosen;
    for (const Worker& worker : workers) {
      if (factor_of(worker) != 1 && chosen.size() < most_lanes / 2) chosen.insert(worker);
    }
    for (const bool slow : {false, true}) {
      for (const Worker& worker : workers) {
        if ((factor_of(worker) != 1) == slow && chosen.size() < most_lanes) chosen.insert(worker);
      }
    }
    lanes_.assign(chosen.begin(), chosen.end());
  }

  [[nodiscard]] double plot_height() const { return lane_pitch * static_cast<double>(lanes_.size()); }
  [[nodiscard]] double length_of(double seconds) const {
    return longest_ > 0 ? plot_width * std::clamp(seconds / longest_, 0.0, 1.0) : 0;
  }

  void draw_names(double top) {
    for (const Worker& worker : lanes_) {
      const double factor = factor_of(worker);
      const std::string name = has_ranks_ ? fmt::format("rank {}/{}", worker.first, worker.second)
                                          : fmt::format("worker {}", worker.second);
      svg_.text({name_width - 6, top + (factor != 1 ? 9 : 15)}, name, Svg::Anchor::end);
      if (factor != 1)
        svg_.text({name_width - 6, top + 22}, fmt::format("{:g}× slower", factor), Svg::Anchor::end);
      top += lane_pitch;
    }
  }

  void draw_axis(Spot corner) {
    for (const Tick& tick : time_ticks(longest_)) {
      // A tail's axis counts back from its end.
      const double x = corner.x + length_of(is_tail_ ? longest_ - tick.seconds : tick.seconds);
      svg_.line({{x, corner.y - 3}, {x, corner.y + plot_height()}}, faint);
      svg_.text({x, corner.y + plot_height() + 11}, (is_tail_ && tick.seconds > 0 ? "−" : "") + tick.text,
                Svg::Anchor::middle);
    }
  }

  void draw_panel(const Summary& summary, Spot corner) {
    const Timeline& timeline = summary.results->timeline;
    const std::string time = is_tail_ ? "the last " + time_text(longest_) : time_text(timeline.seconds);
    svg_.heading({corner.x, corner.y - 9}, summary.policy(), 24);
    svg_.text({corner.x + plot_width, corner.y - 9}, timeline.lanes.empty() ? "no trace" : time,
              Svg::Anchor::end);
    if (timeline.lanes.empty()) return;
    if (!is_tail_) svg_.text({chart_width - 2, corner.y - 9}, "work", Svg::Anchor::end);
    draw_names(corner.y);
    draw_axis(corner);
    double work = 0;
    for (const Lane& lane : timeline.lanes) work += lane.work;
    const double origin = origin_of(timeline);
    for (const Lane& lane : timeline.lanes) {
      const auto place = std::ranges::find(lanes_, Worker{lane.rank, lane.worker});
      if (place == lanes_.end()) continue;
      const Spot start{corner.x, corner.y + lane_pitch * static_cast<double>(place - lanes_.begin())};
      draw_lane(timeline, lane, start, origin);
      if (work == 0 || is_tail_) continue;
      svg_.text({chart_width - 2, start.y + 15}, fmt::format("{:.0f}%", 100 * lane.work / work),
                Svg::Anchor::end);
    }
  }

  void draw_lane(const Timeline& timeline, const Lane& lane, Spot start, double origin) {
    const auto draw_span = [&](double from, double to, std::string_view fill) {
      const double left = length_of(from - origin);
      const double length = length_of(to - origin) - left;
      // A seam shows where one task ends, if the task is wide enough to spare it.
      if (length > 0)
        svg_.box({start.x + left, start.y}, length > 2.5 ? length - 0.5 : length, lane_height, fill);
    };
    draw_span(0, timeline.seconds, faint);
    for (const Span& span : lane.spans) draw_span(span.start, span.end, colour_of_stage(span.stage));
    for (const Mark& fault : timeline.faults) {
      if (fault.rank != lane.rank || !is_shown(fault.time - origin)) continue;
      svg_.box({start.x + length_of(fault.time - origin) - 1, start.y - 3}, 2, lane_height + 6, alarm,
               fault.name);
    }
  }

  /// Gives the y of its last line.
  double draw_legend(Spot at) {
    const auto make_room = [&](double width) {
      if (at.x + width > chart_width) at = {0, at.y + legend_pitch};
    };
    const auto add = [&](std::string_view fill, const std::string& meaning) {
      make_room(20 + 7 * static_cast<double>(meaning.size()));
      at.x = svg_.key(at, fill, meaning);
    };
    for (const std::string& stage : stages_) add(colour_of_stage(stage), stage + " tasks");
    if (!lanes_.empty()) add(faint, "no task");
    if (has_faults_) add(alarm, "fault");
    if (lanes_.size() < all_workers_) {
      make_room(150);
      svg_.text(at, fmt::format("{} of {} workers", lanes_.size(), all_workers_));
    }
    return at.y;
  }

  const Group& group_;
  bool is_tail_;
  std::vector<Worker> lanes_;
  std::set<std::string, std::greater<>> stages_;
  std::size_t all_workers_ = 0;
  double longest_ = 0;
  bool has_ranks_ = false;
  bool has_faults_ = false;
  Svg svg_;
};

}  // namespace

std::string timeline_chart(const Group& group) { return TimelineChart{group}.draw(); }

std::string tail_chart(const Group& group) {
  double last_task = 0;
  double longest = 0;
  for (const Summary* summary : group) {
    last_task = std::max(last_task, summary->last_task.value_or(Median{}).value);
    longest = std::max(longest, end_of_tasks(summary->results->timeline));
  }
  const double tail = std::min(tasks_in_tail * last_task, longest);
  return tail > 0 ? TimelineChart{group, tail}.draw() : "";
}

}  // namespace poolfft::experiment
