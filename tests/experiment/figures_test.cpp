// From statistics and traces to the figures of one sample.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <poolfft/error.hpp>

#include "bench/experiment/balance.hpp"
#include "bench/experiment/statistics_file.hpp"
#include "bench/experiment/trace_file.hpp"

namespace poolfft::experiment {
namespace {

WorkerStatistics worker_with(const std::vector<Index>& tasks, const std::vector<double>& seconds,
                             double finish) {
  WorkerStatistics worker{.tasks = tasks, .finish_seconds = finish};
  worker.seconds = seconds;
  return worker;
}

Balance balance_beside(const WorkerStatistics& slow) {
  return balance_of({"z-first", {"Z", "X"}, {{0, {worker_with({10, 20}, {10, 5}, 15)}}, {0, {slow}}}});
}

TEST(Balance, GivesTheLastStagesTaskOnTheSlowestWorker) {
  const Balance balance = balance_beside(worker_with({2, 4}, {8, 6}, 14.5));
  EXPECT_EQ(balance.last_stage, "X");
  EXPECT_EQ(balance.last_task, 1.5);
  EXPECT_EQ(balance.end_gap, 0.5);
  EXPECT_EQ(balance.workers, (std::vector{1, 1}));
}

TEST(Balance, EstimatesATaskThatTheSlowestWorkerDeclined) {
  EXPECT_EQ(balance_beside(worker_with({2, 0}, {8, 0}, 8)).last_task, 1);
  EXPECT_EQ(balance_beside(worker_with({0, 0}, {0, 0}, 0)).last_task, 0.25);
}

std::string statistics_with_calls_of(const std::vector<double>& times, int version = 1) {
  std::string runs;
  for (const double seconds : times) {
    RankStatistics rank{0, {worker_with({1, 2}, {4, 1}, 5), worker_with({1, 1}, {4, 2}, 6)}, {0, 0}};
    rank.seconds = seconds;
    rank.workers[0].idle_seconds = seconds / 2;
    runs += (runs.empty() ? "" : ",") + Statistics{"z-first", {"Z", "X"}, {rank}}.to_json();
  }
  return fmt::format(R"({{"format": "poolfft-statistics", "version": {}, "runs": [{}]}})", version, runs);
}

TEST(ProgramStatistics, GiveAllTimeAndACallOfTheKindThatTakesMostOfIt) {
  const Sample sample = sample_in_statistics(statistics_with_calls_of({100, 1, 1, 12, 1, 10, 1}), 1);
  EXPECT_EQ(sample.outcome, Outcome::finished);
  EXPECT_EQ(sample.seconds, 26);
  EXPECT_EQ(sample.call, 6);
  const Balance balance = sample.balance.value_or(Balance{});
  EXPECT_EQ(balance.idle, (std::vector{5.0, 0.0}));
  EXPECT_EQ(balance.last_stage, "X");
  EXPECT_EQ(balance.last_task, 2);
  EXPECT_EQ(balance.end_gap, 1);
}

TEST(ProgramStatistics, NeedATimedCallAWholeFileAndAKnownVersion) {
  const std::string one_call = statistics_with_calls_of({1});
  EXPECT_EQ(sample_in_statistics(one_call, 1).outcome, Outcome::failed);
  EXPECT_EQ(sample_in_statistics(one_call.substr(0, one_call.size() - 1), 0).outcome, Outcome::failed);
  EXPECT_THROW(sample_in_statistics(statistics_with_calls_of({1}, 2), 0), Error);
}

std::string task(int rank, int call, const char* stage, int start, int duration) {
  return fmt::format(R"({{"ph":"X","cat":"task","name":"{}","pid":{},"tid":0,"ts":{},"dur":{},)"
                     R"("args":{{"call":{},"home":0,"box":"[5:7, 0:3, 16:20]"}}}},)",
                     stage, rank, start, duration, call);
}

/// Call 2 lasts from 1 s to 1.5 s.
std::string trace_of(const std::string& tasks) {
  return R"({"format":"poolfft-trace","version":1,"traceEvents":[)" + tasks +
         R"({"ph":"M","name":"process_name","pid":0,"args":{"name":"rank 0"}},
            {"ph":"i","cat":"fault","name":"early","pid":1,"tid":0,"ts":5,"args":{"call":1}},
            {"ph":"i","cat":"fault","name":"stall","pid":1,"tid":0,"ts":1250000,"args":{"call":2}},
            {"ph":"X","cat":"call","name":"forward","pid":0,"tid":1000,"ts":1000000,"dur":500000,"args":{"call":2}}]})";
}

TEST(Trace, GivesOneCallFromItsOwnStart) {
  const Timeline timeline = timeline_in(
      trace_of(task(1, 1, "Z", 0, 10) + task(0, 2, "YX", 1200000, 100000) + task(0, 2, "Z", 1100000, 50000)),
      2, 2);
  EXPECT_NEAR(timeline.seconds, 0.5, 1e-9);
  ASSERT_EQ(timeline.lanes.size(), 2);
  EXPECT_TRUE(timeline.lanes[1].spans.empty());
  const Lane& lane = timeline.lanes[0];
  EXPECT_EQ(lane.work, 3 * 24);
  ASSERT_EQ(lane.spans.size(), 2);
  EXPECT_EQ(lane.spans[1].stage, "YX");
  EXPECT_NEAR(lane.spans[1].start, 0.2, 1e-9);
  EXPECT_NEAR(lane.spans[1].end, 0.3, 1e-9);
  ASSERT_EQ(timeline.faults.size(), 1);
  EXPECT_NEAR(timeline.faults[0].time, 0.25, 1e-9);
}

TEST(Trace, JoinsTinyTasksAndKeepsTheirWork) {
  std::string tasks;
  for (int number = 0; number < 2000; ++number) tasks += task(0, 2, "X", 1000000 + 10 * number, 10);
  const Lane lane = timeline_in(trace_of(tasks), 2, 2).lanes.at(0);
  EXPECT_LT(lane.spans.size(), 130);
  EXPECT_NEAR(lane.spans.back().start, 0.01999, 1e-9);
  EXPECT_NEAR(lane.spans.back().end, 0.02, 1e-9);
  EXPECT_EQ(lane.work, 2000 * 24);
}

TEST(Trace, IsEmptyIfCutShortOrWithoutTheCall) {
  const std::string trace = trace_of(task(0, 2, "Z", 1000000, 10));
  EXPECT_TRUE(timeline_in(trace.substr(0, trace.size() - 5), 2, 2).lanes.empty());
  EXPECT_TRUE(timeline_in(trace, 3, 3).lanes.empty());
}

}  // namespace
}  // namespace poolfft::experiment
