// What a plan tells about itself: descriptions, statistics and progress.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include <nlohmann/json.hpp>

#include "trial.hpp"

namespace poolfft {
namespace {

const PlanOptions single_lines{.grain = grain::line, .fusion = Fusion::unfused};

TEST(Statistics, SmallGridsLeaveThePoolAfterTheFirstCallWithTheSameBitsAndCounts) {
  const Runtime runtime{{.workers = 2}};
  for (const Index3& shape : {Index3{6, 5, 8}, {32, 32, 32}}) {
    const Plan<double> plan{runtime, shape};
    auto input = plan.make_input();
    for (Index index = 0; index < input.size(); ++index)
      input.data()[index] = 1.0 / static_cast<double>(index + 1);
    auto pooled = plan.make_output();
    auto direct = plan.make_output();
    plan.forward(input, pooled, {.norm = Norm::ortho});
    const Statistics first = plan.statistics();
    plan.forward(input, direct, {.norm = Norm::ortho});
    const Statistics second = plan.statistics();
    EXPECT_TRUE(std::equal(pooled.data(), pooled.data() + pooled.size(), direct.data()));
    EXPECT_EQ(second.stages, first.stages);
    EXPECT_EQ(second.tasks(), first.tasks());
    for (const Index tasks : second.ranks[0].workers[1].tasks) EXPECT_EQ(tasks, 0);
    std::vector<double> too_short(7);
    EXPECT_THROW(plan.forward(too_short, direct), Error);
  }
}

TEST(Statistics, FourCubedAtLineGrainIs48Tasks) {
  const Statistics statistics = run(TestJob{}, {.shape = {4, 4, 4}, .options = single_lines}).statistics;
  EXPECT_EQ(statistics.tasks(), 48);
  for (const char* stage : {"Z", "Y", "X"}) EXPECT_EQ(statistics.tasks(stage), 16) << stage;
  EXPECT_EQ(describe(ElementType::complex128, {4, 4, 4}, single_lines).tasks, 48);
}

TEST(Statistics, FusedPlanesAreOneTaskEach) {
  const PlanOptions options{.grain = grain::line, .fusion = Fusion::fused};
  const Statistics statistics = run(TestJob{}, {.shape = {4, 4, 4}, .options = options}).statistics;
  EXPECT_EQ(statistics.tasks("Z"), 16);
  EXPECT_EQ(statistics.tasks("YX"), 4);
  EXPECT_EQ(statistics.tasks(), 20);
}

TEST(Statistics, ATinyGridIsOneTaskOnTheCallingThread) {
  const Statistics statistics = run(TestJob{{.workers = 2}}, {.shape = {4, 4, 4}}).statistics;
  EXPECT_EQ(statistics.tasks(), 1);
  for (const Index tasks : statistics.ranks.at(0).workers.at(1).tasks) EXPECT_EQ(tasks, 0);
}

TEST(Statistics, FixedSharesReachEveryWorker) {
  for (const char* policy : {"owner", "static"}) {
    const Statistics statistics =
        run(TestJob{{.workers = 4, .policy = policy}}, {.shape = {8, 8, 8}, .options = single_lines})
            .statistics;
    EXPECT_EQ(statistics.policy, policy);
    EXPECT_EQ(statistics.tasks_moved(), 0);
    EXPECT_EQ(statistics.bytes_sent(), 0);
    ASSERT_EQ(statistics.ranks.size(), 1U);
    ASSERT_EQ(statistics.ranks[0].workers.size(), 4U);
    for (const WorkerStatistics& worker : statistics.ranks[0].workers) {
      EXPECT_EQ(worker.tasks, std::vector<Index>(3, 16)) << policy;
      EXPECT_GT(worker.busy_seconds, 0);
      EXPECT_GE(worker.idle_seconds, 0);
      EXPECT_LE(worker.finish_seconds, statistics.seconds());
    }
    EXPECT_LE(statistics.finish_gap_seconds(), statistics.seconds());
  }
}

TEST(Statistics, TheFileHoldsEveryRun) {
  const std::string path = testing::TempDir() + "poolfft-statistics-" + std::to_string(getpid()) + ".json";
  std::vector<nlohmann::json> runs;
  {
    const TestJob job{{.stats = path}};
    for (const Index length : {4, 5, 6}) {
      runs.push_back(nlohmann::json::parse(
          run(job, {.shape = {length, 4, 4}, .options = single_lines}).statistics.to_json()));
    }
  }
  const auto file = nlohmann::json::parse(std::ifstream{path});
  std::filesystem::remove(path);
  EXPECT_EQ(file.at("format"), "poolfft-statistics");
  EXPECT_EQ(file.at("version"), 1);
  EXPECT_EQ(file.at("runs"), runs);
}

TEST(Statistics, TheFileHoldsTheLaterCallsOfASmallGridToo) {
  const std::string path = testing::TempDir() + "poolfft-small-grid-" + std::to_string(getpid()) + ".json";
  {
    const Plan<Complex> plan{Runtime{{.stats = path}}, {4, 4, 4}};
    auto field = plan.make_input();
    for (int call = 0; call < 3; ++call) plan.forward(field, field);
  }
  const auto file = nlohmann::json::parse(std::ifstream{path});
  std::filesystem::remove(path);
  EXPECT_EQ(file.at("runs").size(), 3);
}

TEST(SmallGrids, MeetInjectedFaultsInLaterCalls) {
  const Plan<Complex> plan{Runtime{{.workers = 1, .inject = "fail-task:rate=1,call=2"}}, {4, 4, 4}};
  auto field = plan.make_input();
  plan.forward(field, field);
  EXPECT_THROW(plan.forward(field, field), Error);
}

TEST(SmallGrids, ReportProgressInLaterCalls) {
  const Plan<Complex> plan{Runtime{{.workers = 1}}, {32, 32, 32}};
  auto field = plan.make_input();
  for (int call = 0; call < 2; ++call) {
    int reports = 0;
    plan.forward(field, field, {.progress = [&](double) { ++reports; }});
    EXPECT_GT(reports, 0) << "call " << call;
  }
}

TEST(SmallGrids, WaitForAGraphInFlightThatWritesTheirSource) {
  const Runtime runtime{{.workers = 1}};
  const Plan<Complex> plan{runtime, {4, 4, 4}};
  auto field = plan.make_input();
  auto spectrum = plan.make_output();
  plan.forward(field, spectrum);
  const auto set_to_one = [](const Tile& tile, auto values) {
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i) values[row][i] = 1;
    }
  };
  Graph graph{runtime};
  graph.apply(plan.input_domain(), set_to_one, writes(field));
  auto submitted = runtime.submit(graph);
  plan.forward(field, spectrum);
  EXPECT_EQ(spectrum[0], 64.0);
  submitted.wait();
}

TEST(Statistics, AFileThatCannotBeWrittenIsAnErrorAtTheStart) {
  const std::string path = "/dev/null/statistics.json";
  EXPECT_TRUE(refuses(
      ErrorKind::setting, [&] { const Runtime runtime{{.stats = path}}; }, path));
}

TEST(Progress, RisesOnTheCallingThread) {
  std::vector<double> shares;
  const auto record = [&, caller = std::this_thread::get_id()](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    shares.push_back(share);
  };
  EXPECT_TRUE(
      is_right(TestJob{}, {.shape = {16, 16, 16}, .options = single_lines, .call = {.progress = record}}));
  EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end()));
  for (const double share : shares) EXPECT_TRUE(share >= 0 && share <= 1) << share;
}

TEST(Progress, CutsTheCallShortByThrowing) {
  const TestJob job{{.workers = 1}};
  const Plan<Complex> plan{job.runtime, {16, 16, 16}, {.grain = 1}};
  auto field = plan.make_input();
  EXPECT_THROW(plan.forward(field, field, {.progress = [](double) { throw std::domain_error("enough"); }}),
               std::domain_error);
  EXPECT_EQ(plan.statistics().tasks(), 1);
  EXPECT_TRUE(is_right(job, {.shape = {8, 8, 8}}));
}

TEST(Description, HasExactSizesBeyond32Bits) {
  const PlanDescription complex = describe(ElementType::complex128, {2048, 1024, 1024});
  EXPECT_EQ(complex.input_box.size(), Index{1} << 31);
  EXPECT_EQ(complex.input_bytes, Index{1} << 35);
  EXPECT_EQ(complex.output_bytes, Index{1} << 35);
  const PlanDescription real = describe(ElementType::float32, {2048, 1024, 1024});
  EXPECT_EQ(real.spectrum_shape, Index3(2048, 1024, 513));
  EXPECT_EQ(real.input_bytes, Index{1} << 33);
  EXPECT_EQ(real.output_bytes, Index{2048} * 1024 * 513 * 8);
}

TEST(Description, MatchesThePlan) {
  const Runtime runtime;
  const Index3 shape{40, 48, 50};
  const Plan<double> plan{runtime, shape};
  const auto buffer = plan.make_buffer();
  plan.forward(buffer.input(), buffer.output());
  const PlanDescription description = describe(ElementType::float64, shape, {}, {.in_place = true});
  EXPECT_EQ(description.tasks, plan.statistics().tasks());
  EXPECT_EQ(description.output_box, plan.output_box());
  EXPECT_EQ(description.buffer_bytes, plan.buffer_size() * 8);
  EXPECT_LE(description.workspace_bytes, plan.workspace_bytes());
}

TEST(Description, ShowsLittleMemoryBesideTheArrays) {
  for (const ElementType type : element_types) {
    for (const Direction direction : directions) {
      for (const bool in_place : {false, true}) {
        const auto description =
            describe(type, {512, 512, 512}, {},
                     {.direction = direction, .in_place = in_place, .runtime = {.workers = 2}});
        const Index arrays =
            in_place ? description.buffer_bytes : description.input_bytes + description.output_bytes;
        EXPECT_LE(description.workspace_bytes, arrays / 20 + (64 << 20))
            << "type " << static_cast<int>(type) << ", direction " << static_cast<int>(direction)
            << ", in place " << in_place;
      }
    }
  }
}

TEST(Description, ShowsLargeMessagesOn8192Ranks) {
  const auto description =
      describe(ElementType::complex128, {8192, 8192, 8192}, {}, {.ranks = 8192, .rank = 4000});
  EXPECT_EQ(description.input_bytes, Index{1} << 30);
  ASSERT_GT(description.messages, 0);
  EXPECT_GE(description.bytes_sent / description.messages, 64 << 10);
}

TEST(Description, DrawsTheGraph) {
  std::ostringstream out;
  write_dot(out, ElementType::complex128, {2, 2, 2}, single_lines);
  EXPECT_TRUE(out.str().starts_with("digraph"));
  EXPECT_NE(out.str().find("->"), std::string::npos);
}

TEST(Info, DescribesOneProcess) {
  const Runtime runtime;
  const RuntimeInfo info = runtime.info();
  EXPECT_EQ(runtime.rank(), 0);
  EXPECT_EQ(runtime.ranks(), 1);
  EXPECT_EQ(info.policy, "z-first");
  EXPECT_EQ(std::ssize(info.worker_cpus), runtime.workers());
  EXPECT_EQ(info.simd_target, info.simd_targets.at(0));
  EXPECT_EQ(info.versions.at("poolfft"), version());
}

}  // namespace
}  // namespace poolfft
