// Reports of made-up results, whose figures are known.
#include "bench/experiment/report/report.hpp"

#include <gtest/gtest.h>

#include "bench/experiment/report/charts.hpp"
#include "bench/experiment/report/findings.hpp"

namespace poolfft::experiment {
namespace {

/// Two workers, of which the second is slowed. Round r takes r times `unit`.
CaseResults made_up(const std::string& policy, int factor, double unit) {
  CaseResults results{
      {{{"slowdown", std::to_string(factor)}, {"policy", policy}}, Slowdown{1.0 * factor, {}, 1}}};
  for (int round = 1; round <= 7; ++round) {
    results.samples[round] = {
        .outcome = Outcome::right,
        .seconds = round * unit,
        .balance = Balance{0.5, "X", 0.25, 100, 0, 0, 0, {2}, 10, {policy == "static" ? 7.5 : 0.25, 0.125}}};
  }
  results.timeline = {unit, {{0, 0, 4, {{0, unit, "Z"}}}, {0, 1, 1, {{0, unit / 2, "X"}}}}};
  return results;
}

Results sweep() {
  return {.title = "Made up",
          .cases = {made_up("z-first", 1, 1), made_up("static", 1, 1.25), made_up("z-first", 4, 2),
                    made_up("static", 4, 5)}};
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

TEST(Summary, ComparesWithStaticAndWithTheIdeal) {
  const Results results = sweep();
  const std::vector<Summary> summaries = summarize(results);
  EXPECT_FALSE(summaries[3].speedup);
  EXPECT_EQ(summaries[2].speedup.value_or(Median{}).value, 2.5);
  // The best healthy time is 4, and the workers keep 1.25 of their speed of 2.
  EXPECT_EQ(summaries[2].ideal_seconds, 6.4);
  EXPECT_EQ(summaries[3].ideal_seconds, 6.4);
  EXPECT_TRUE(has(summary_csv(results),
                  R"(3,"4","z-first","7 right",8,2,14,2.5,2.5,2.5,6.4,0.5,0.5,0.5,"X",0.25,,)"));
}

TEST(Summary, CountsNoTimeOfAWrongOrStoppedRun) {
  Results results = sweep();
  CaseResults& spoiled = results.cases[0];
  spoiled.samples[1].outcome = Outcome::stopped;
  spoiled.samples[2].outcome = Outcome::wrong;
  spoiled.traced = Sample{Outcome::timed_out, "too long"};
  const Summary summary = summarize(results)[0];
  EXPECT_EQ(summary.outcomes, "5 right, 1 stopped, 1 wrong, 1 timed out");
  EXPECT_EQ(summary.surprises, 2);
  EXPECT_EQ(summary.seconds.value_or(Median{}).value, 5);
  EXPECT_FALSE(summary.seconds.value_or(Median{}).confidence);
  EXPECT_EQ(summary.seconds_to_error.value_or(Median{}).value, 1);
  EXPECT_TRUE(has(report_html(results), "wrong, failed or timed out: 2."));
}

void set_end_gap(CaseResults& results, double seconds) {
  for (auto& [round, sample] : results.samples) {
    if (sample.balance) sample.balance->end_gap = seconds;
  }
}

std::string verdict_of(const Results& results) {
  return answer_of(summarize(results), varying_names(results)).value_or(Answer{}).verdict;
}

TEST(Answer, JudgesZFirstWhereSomethingWasSlowed) {
  Results results = sweep();
  EXPECT_EQ(verdict_of(results), "No.");
  set_end_gap(results.cases[2], 0.25);
  EXPECT_EQ(verdict_of(results), "Yes.");
  results.cases.push_back(made_up("z-first", 8, 3));
  EXPECT_EQ(verdict_of(results), "In 1 of 2 cases.");
  EXPECT_TRUE(has(report_html(results), "The gap is widest for slowdown 8."));
  results.cases.back().samples[1].unfired_faults = {"slow:factor=8,worker=1"};
  EXPECT_EQ(verdict_of(results), "Yes.");
  results.cases.resize(2);
  EXPECT_EQ(verdict_of(results), "");
}

TEST(Answer, LeadsThePageAndShowsWhatStaticsEndGapHides) {
  Results results = sweep();
  set_end_gap(results.cases[3], 0.125);
  const std::string page = report_html(results);
  EXPECT_TRUE(has(page, "</h1>\n<p class=\"answer\">Does Z-first"));
  EXPECT_TRUE(
      has(page, "z-first the workers finish 2.00 X tasks apart, and the idlest has no work for 2.5%"));
  EXPECT_TRUE(has(page, "static the workers finish 0.50 X tasks apart, and the idlest has no work for 75%"));
  EXPECT_TRUE(has(summary_csv(results), R"(,0.5,0.5,0.5,0.75,"7.5 0.125",,0,)"));
}

TEST(Warnings, TellOfABusyMachineButNotOfOneBusyLaunch) {
  Results results = sweep();
  results.cases[0].samples[1].cpu_pressure = 0.9;
  EXPECT_TRUE(warnings_of(summarize(results)).empty());
  for (CaseResults& found : results.cases)
    found.samples[2].cpu_pressure = found.samples[3].cpu_pressure = 0.5;
  EXPECT_TRUE(has(report_html(results), "The machine was busy in 9 of 28 launches"));
}

TEST(Report, DrawsTheBarsOfATableOnOneScale) {
  Results results = sweep();
  set_end_gap(results.cases[3], 5);
  const std::string page = report_html(results);
  const std::string gaps = page.substr(0, page.find("<h2>Idle time"));
  EXPECT_TRUE(has(gaps, "left:0.0%;width:100.0%"));
  EXPECT_TRUE(has(gaps, "left:0.0%;width:10.0%"));
  EXPECT_TRUE(has(gaps, R"(class="mark" style="left:5.0%")"));
}

TEST(Charts, TheTailMakesALastTaskWideEnoughToSee) {
  Results results = sweep();
  results.cases[0].timeline = {1000, {{0, 0, 1, {{0, 999, "Z"}, {999.5, 999.75, "X"}}}}};
  const std::string chart = tail_chart({&summarize(results).front()});
  EXPECT_TRUE(has(chart, R"(x="370.00" y="24" width="25.50")"));
  EXPECT_TRUE(has(chart, "the last 3.00 s"));
}

TEST(Charts, TimelinesShareOneScaleWithStaticFirst) {
  const Results results = sweep();
  const std::vector<Summary> summaries = summarize(results);
  const std::string chart = timeline_chart(groups_of(summaries, {"policy"}).at(1));
  EXPECT_LT(chart.find(">static<"), chart.find(">z-first<"));
  EXPECT_TRUE(has(chart, R"(x="84.00" y="24" width="311.50")"));
  EXPECT_TRUE(has(chart, R"(x="84.00" y="128" width="124.30")"));
  EXPECT_TRUE(has(chart, ">4× slower<"));
  EXPECT_TRUE(has(chart, ">80%<"));
}

TEST(Charts, AmongThousandsOfRanksTheSlowOneIsDrawn) {
  Results results = sweep();
  CaseResults& large = results.cases[0];
  large.subject.slowdown = Slowdown{4, 1500};
  large.timeline.lanes.clear();
  for (int rank = 0; rank < 2000; ++rank) large.timeline.lanes.push_back({rank, 0, 1, {{0, 1, "Z"}}});
  const std::string chart = timeline_chart({&summarize(results).front()});
  EXPECT_TRUE(has(chart, ">rank 1500/0<"));
  EXPECT_TRUE(has(chart, "32 of 2000 workers"));
}

TEST(Report, HasEverySectionOrNoneOfTheEmptyOnes) {
  const std::string page = report_html(sweep());
  for (const char* part :
       {"<h2>Times", "<h2>Time against slowdown", ">ideal<", "<h2>Timelines", "<h2>Work shares",
        "<h2>Idle time", "7.50 s, 75%", "last tasks\">", "<h2>End gap", "1.25×"}) {
    EXPECT_TRUE(has(page, part)) << part;
  }
  const std::string bare = report_html({.title = "Not run", .cases = {{sweep().cases[0].subject}}});
  EXPECT_TRUE(has(bare, "not run"));
  for (const char* part : {"<h2>End gap", "<h2>Idle", "Does Z-first", "nan", "inf"})
    EXPECT_FALSE(has(bare, part)) << part;
}

TEST(Report, KeepsTextFromBecomingMarkup) {
  const std::string text = "<x>\"&";
  Results results = sweep();
  results.title = results.description = results.method = text;
  for (CaseResults& found : results.cases) {
    for (Setting& setting : found.subject.settings) setting.label = text + setting.value;
    for (auto& [round, sample] : found.samples) {
      sample.message = text;
      sample.unfired_faults = {text};
      sample.balance = Balance{1, text, 1, 1, 0, 0, 0, {2}, 1, {0, 0}};
    }
    found.timeline.lanes[0].spans[0].stage = text;
    found.timeline.faults.push_back({0, 0, text});
  }
  const std::string page = report_html(results);
  EXPECT_FALSE(has(page, "<x>"));
  EXPECT_TRUE(has(page, "<h1>&#60;x&#62;&#34;&#38;</h1>"));
}

TEST(Report, KeepsTextFromBecomingAFormula) {
  Results results = sweep();
  for (const std::string label : {"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"}) {
    results.cases[0].subject.settings[1].label = label;
    EXPECT_TRUE(has(summary_csv(results), ",\"'" + label + "\","));
    EXPECT_TRUE(has(samples_csv(results), ",\"'" + label + "\","));
  }
  results.cases[0].subject.settings[1].label = "a \"b\",\nc=d";
  EXPECT_TRUE(has(samples_csv(results), ",\"a \"\"b\"\",\nc=d\","));
}

}  // namespace
}  // namespace poolfft::experiment
