#include <fmt/core.h>

#include <functional>

#include "bench/experiment/report/charts.hpp"
#include "bench/experiment/report/findings.hpp"
#include "bench/experiment/report/report.hpp"
#include "bench/experiment/report/svg.hpp"

namespace poolfft::experiment {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 sans-serif; color: #222; background: #fff; max-width: 1080px; margin: 2em auto; padding: 0 1em }
h1, h3, p, tbody th { overflow-wrap: anywhere }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ddd }
h3 { font-size: 1em; margin: 1.4em 0 0 }
.answer { font-size: 1.1em; background: #eef5fa; border-left: 4px solid #0072b2; padding: .6em .8em }
.charts { display: flex; flex-wrap: wrap; gap: 12px 30px; align-items: flex-start }
.charts svg { width: 520px; max-width: 100%; height: auto }
.table { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px }
th, td { padding: 3px 9px; text-align: left }
tbody { border-top: 1px solid #ddd }
td svg { display: block }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.bar { position: relative; width: min(220px, 13vw); height: 12px; background: #f3f3f3 }
.bar i { position: absolute; height: 100%; background: #56b4e9 }
.bar .slow { background: #e69f00 }
.bar .range { top: 5px; height: 2px; background: #222 }
.bar .mark { top: -3px; height: 18px; width: 2px; background: #c00 }
.worker { display: flex; gap: 6px; align-items: center; justify-content: flex-end }
small, .note { color: #666 }
.alarm { color: #c00; font-weight: bold }
@media (max-width: 600px) {
  body { margin: 1em auto; padding: 0 10px }
  h1 { font-size: 1.5em }
  th, td { padding: 3px 4px }
  td small { display: block; white-space: normal }
  .worker small { white-space: nowrap }
  th.number { white-space: normal }
  .answer { font-size: 1em }
}
</style>
)";

constexpr std::size_t most_listed_workers = 16;

struct Column {
  std::string heading;
  /// Gives markup. A column that is empty for all cases is left out.
  std::function<std::string(const Summary&)> cell;
  bool is_number = true;
};

std::string note(std::string_view text) { return fmt::format("<p class=\"note\">{}</p>\n", escaped(text)); }

std::string ratio_text(double ratio) { return fmt::format("{:.2f}×", ratio); }

std::string median_cell(const std::optional<Median>& median, std::string (*text_of)(double)) {
  if (!median) return "";
  if (!median->confidence) return text_of(median->value);
  return fmt::format("{} <small>({} to {})</small>", text_of(median->value), text_of(median->confidence->low),
                     text_of(median->confidence->high));
}

std::string alarm_line(std::string_view text) {
  return fmt::format("<p class=\"alarm\">{}</p>\n", escaped(text));
}

std::string outcome_cell(const Summary& summary) {
  const std::string text = escaped(outcome_text(summary));
  return summary.surprises > 0 || !summary.unfired_faults.empty()
             ? "<span class=\"alarm\">" + text + "</span>"
             : text;
}

/// A part of a bar, between two shares of its length.
std::string bar_part(double from, double to, std::string_view style = "") {
  return fmt::format(R"(<i class="{}" style="left:{:.1f}%;width:{:.1f}%"></i>)", style, 100 * from,
                     100 * (std::min(to, 1.0) - from));
}

std::string bar_of(const std::string& parts) { return "<div class=\"bar\">" + parts + "</div>"; }

/// On a scale that ends at `most`.
std::string median_bar(const std::optional<Median>& median, double most, const std::string& marks = "") {
  if (!median || most <= 0) return "";
  const std::optional<bench::Interval>& range = median->confidence;
  return bar_of(bar_part(0, median->value / most) +
                (range ? bar_part(range->low / most, range->high / most, "range") : "") + marks);
}

/// Of many workers, those who are idle for longest and for shortest.
std::vector<IdleTime> listed_idle_times(std::vector<IdleTime> times) {
  if (times.size() <= most_listed_workers) return times;
  std::ranges::sort(times, std::greater{}, &IdleTime::share);
  times.erase(times.begin() + most_listed_workers / 2, times.end() - most_listed_workers / 2);
  return times;
}

std::string idle_cell(const Summary& summary, double longest) {
  const Slowdown slowdown = summary.subject().slowdown.value_or(Slowdown{});
  std::string html;
  for (const auto& [rank, worker, seconds, share] : listed_idle_times(summary.idle)) {
    const std::string name = summary.idle.back().rank > 0 ? fmt::format("rank {}/{}", rank, worker)
                                                          : fmt::format("worker {}", worker);
    const bool is_slow = slowdown.factor_of(rank, worker) != 1;
    html += fmt::format("<div class=\"worker\"><small>{}</small> {}, {}{}</div>", name, time_text(seconds),
                        percent_text(share),
                        bar_of(bar_part(0, longest > 0 ? seconds / longest : 0, is_slow ? "slow" : "")));
  }
  if (summary.idle.size() <= most_listed_workers) return html;
  return html + fmt::format("<small>the most and least idle of {}</small>", summary.idle.size());
}

std::string share_bar(const Summary& summary) {
  constexpr double width = 260;
  const std::vector<Lane>& lanes = summary.results->timeline.lanes;
  double work = 0;
  for (const Lane& lane : lanes) work += lane.work;
  if (work == 0) return "";
  const Slowdown slowdown = summary.subject().slowdown.value_or(Slowdown{});
  Svg svg;
  double x = 0;
  for (const Lane& lane : lanes) {
    const double length = width * lane.work / work;
    const std::string share = fmt::format("{:.0f}%", 100 * lane.work / work);
    const bool is_slow = slowdown.factor_of(lane.rank, lane.worker) != 1;
    svg.box({x, 0}, length > 3 ? length - 1 : length, 17, colour(is_slow ? 1 : 4),
            fmt::format("rank {}, worker {}: {}", lane.rank, lane.worker, share));
    if (length > 30) svg.text({x + length / 2, 13}, share, Svg::Anchor::middle);
    x += length;
  }
  return svg.finish(width, 17, "Each worker's share of the work");
}

class Page {
 public:
  explicit Page(const Results& results)
      : results_(results),
        summaries_(summarize(results)),
        comparisons_(groups_of(summaries_, {"policy"})),
        varying_(varying_names(results)) {}

  [[nodiscard]] std::string html() const {
    return std::string{head} + introduction() + end_gaps() + idle_times() + timelines() + times() +
           slowdowns() + shares() + messages() + section("Method", results_.method, "\n") + "</html>\n";
  }

 private:
  static std::string section(std::string_view heading, std::string_view explanation,
                             const std::string& body) {
    return body.empty() ? "" : fmt::format("<h2>{}</h2>\n{}{}", heading, note(explanation), body);
  }

  [[nodiscard]] std::string figure(const Group& group, const Names& apart_from,
                                   const std::string& charts) const {
    const std::string caption = caption_of(group.front()->subject(), varying_, apart_from);
    if (charts.empty()) return "";
    return (caption.empty() ? "" : "<h3>" + escaped(caption) + "</h3>\n") + "<div class=\"charts\">" +
           charts + "</div>\n";
  }

  /// A row for each case that has something to show. Cases that differ only in policy share a heading, which
  /// keeps the table narrow.
  [[nodiscard]] std::string table(std::vector<Column> columns) const {
    std::erase_if(columns, [&](const Column& column) {
      return std::ranges::all_of(summaries_, [&](const Summary& one) { return column.cell(one).empty(); });
    });
    if (columns.empty()) return "";
    const auto style = [](const Column& column) { return column.is_number ? " class=\"number\"" : ""; };
    std::string html = "<div class=\"table\"><table>\n<thead><tr>";
    const bool has_policies = std::ranges::count(varying_, "policy") > 0;
    html += has_policies ? "<th>policy</th>" : "<th></th>";
    for (const Column& column : columns) html += fmt::format("<th{}>{}</th>", style(column), column.heading);
    html += "</tr></thead>\n";
    for (const Group& group : comparisons_) {
      const std::string caption = escaped(caption_of(group.front()->subject(), varying_, {"policy"}));
      std::string rows;
      for (const Summary* summary : group) {
        if (std::ranges::all_of(columns, [&](const Column& one) { return one.cell(*summary).empty(); }))
          continue;
        rows += fmt::format("<tr><td>{}</td>", has_policies ? escaped(summary->policy()) : caption);
        for (const Column& column : columns) {
          rows += fmt::format("<td{}>{}</td>", style(column), column.cell(*summary));
        }
        rows += "</tr>\n";
      }
      if (rows.empty()) continue;
      html += "<tbody>\n";
      if (has_policies && !caption.empty())
        html += fmt::format("<tr><th colspan=\"{}\">{}</th></tr>\n", columns.size() + 1, caption);
      html += rows + "</tbody>\n";
    }
    return html + "</table></div>\n";
  }

  [[nodiscard]] std::string introduction() const {
    std::string html = fmt::format("<title>{0}</title>\n<h1>{0}</h1>\n", escaped(results_.title));
    if (const std::optional<Answer> answer = answer_of(summaries_, varying_)) {
      html += fmt::format("<p class=\"answer\">{} <b>{}</b> {}</p>\n", question, answer->verdict,
                          escaped(answer->evidence));
    }
    int surprises = 0;
    for (const Summary& summary : summaries_) surprises += summary.surprises;
    if (surprises > 0)
      html += alarm_line(fmt::format("Runs that were wrong, failed or timed out: {}.", surprises));
    for (const std::string& warning : warnings_of(summaries_)) html += alarm_line(warning);
    html += fmt::format("<p>{}</p>\n", escaped(results_.description));
    if (!summaries_.empty()) {
      const std::string common = caption_of(summaries_.front().subject(), setting_names(results_), varying_);
      if (!common.empty()) html += fmt::format("<p>In all cases: {}.</p>\n", escaped(common));
    }
    return html;
  }

  /// Where a scale must end to hold a figure of all cases.
  [[nodiscard]] double highest(std::optional<Median> Summary::*figure) const {
    double most = 0;
    for (const Summary& summary : summaries_) {
      const Median median = (summary.*figure).value_or(Median{});
      most = std::max(most, median.confidence ? median.confidence->high : median.value);
    }
    return most;
  }

  [[nodiscard]] std::string times() const {
    const double longest = highest(&Summary::seconds);
    const auto over_ideal = [](const Summary& one) {
      return one.seconds && one.ideal_seconds ? ratio_text(one.seconds->value / *one.ideal_seconds) : "";
    };
    return section(
        "Times", "A speed-up is over the first policy of its block, paired by round.",
        table(
            {{"time", [](const Summary& one) { return median_cell(one.seconds, time_text); }},
             {"", [&](const Summary& one) { return median_bar(one.seconds, longest); }, false},
             {"speed-up", [](const Summary& one) { return median_cell(one.speedup, ratio_text); }},
             {"over ideal", over_ideal},
             {"error after", [](const Summary& one) { return median_cell(one.seconds_to_error, time_text); }},
             {"outcome", outcome_cell, false}}));
  }

  [[nodiscard]] std::string slowdowns() const {
    const Names axes{"policy", "slowdown"};
    std::string body;
    for (const Group& group : groups_of(summaries_, axes)) body += figure(group, axes, slowdown_chart(group));
    return section("Time against slowdown",
                   "The ideal is the work divided by the total speed of the workers. The work is that of the "
                   "fastest policy at slowdown 1.",
                   body);
  }

  [[nodiscard]] std::string timelines() const {
    std::string body;
    for (const Group& group : comparisons_)
      body += figure(group, {"policy"}, timeline_chart(group) + tail_chart(group));
    return section("Timelines",
                   "One call under each policy, on one time scale, and then a zoom on its last tasks. \"rank "
                   "1/0\" is worker 0 of rank 1.",
                   body);
  }

  [[nodiscard]] std::string shares() const {
    return section(
        "Work shares",
        "Each worker's part of the points transformed, in the order of the timelines. Workers under a "
        "slowdown are orange.",
        table({{"shares", share_bar, false}}));
  }

  [[nodiscard]] std::string end_gaps() const {
    const double most = std::max(highest(&Summary::end_gap_tasks), 2.0);
    const std::string one_task_mark = fmt::format(R"(<i class="mark" style="left:{:.1f}%"></i>)", 100 / most);
    const auto gap = [](const Summary& one) { return one.end_gap ? time_text(one.end_gap->value) : ""; };
    const auto one_task = [](const Summary& one) {
      return one.last_task ? fmt::format("{} <small>{}</small>", time_text(one.last_task->value),
                                         escaped(one.last_stage))
                           : "";
    };
    const auto most_idle = [](const Summary& one) {
      const std::optional<double> share = one.most_idle();
      return share ? percent_text(*share) : "";
    };
    return section(
        "End gap",
        "The time between the first and the last worker to finish, counted in last tasks: what a task of the "
        "last "
        "stage costs the slowest worker. The red mark is one task. Under static, workers also wait after "
        "each stage, "
        "which only their idle time shows. Figures are medians, with 95% confidence intervals from 6 repeats "
        "on.",
        table(
            {{"gap in tasks", [](const Summary& one) { return median_cell(one.end_gap_tasks, count_text); }},
             {"", [&](const Summary& one) { return median_bar(one.end_gap_tasks, most, one_task_mark); },
              false},
             {"gap", gap},
             {"last task", one_task},
             {"most idle", most_idle}}));
  }

  [[nodiscard]] std::string idle_times() const {
    double longest = 0;
    for (const Summary& summary : summaries_) {
      for (const IdleTime& time : summary.idle) longest = std::max(longest, time.seconds);
    }
    return section(
        "Idle time",
        "Each worker's time without a task or a copy, and its share of the whole call. Where ranks exchange "
        "messages, it includes worker 0's time in MPI. Slowed workers are orange.",
        table({{"idle", [&](const Summary& one) { return idle_cell(one, longest); }}}));
  }

  [[nodiscard]] std::string messages() const {
    return section("Messages", "The first of each case's worst outcome.",
                   table({{"message", [](const Summary& one) { return escaped(one.message); }, false}}));
  }

  const Results& results_;
  std::vector<Summary> summaries_;
  std::vector<Group> comparisons_;
  Names varying_;
};

}  // namespace

std::string report_html(const Results& results) { return Page{results}.html(); }

}  // namespace poolfft::experiment
