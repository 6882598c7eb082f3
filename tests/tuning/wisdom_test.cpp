// Wisdom in one process.
#include <algorithm>
#include <thread>

#include "../fft3d/trial.hpp"
#include "support/scoped_variable.hpp"
#include "wisdom_folder.hpp"

namespace poolfft {
namespace {

constexpr Index3 shape{6, 8, 40};
constexpr ElementType type = ElementType::complex128;
const std::string odd_choice = "grid=auto waves=auto block=8 grain=128KiB fusion=unfused codelet=fftw";

Index occurrences(const std::string& text, const std::string& word) {
  Index count = 0;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

class Wisdom : public testing::Test, protected WisdomFolder {
 protected:
  [[nodiscard]] RuntimeOptions options() const { return {.workers = 1, .wisdom = path()}; }

  void learn(const Index3& grid = shape) const {
    tune(Runtime{options()}, type, grid, {.tuning_seconds = ample_seconds});
  }

  void learn_odd_choice() const {
    learn();
    set("choice", odd_choice);
  }

  [[nodiscard]] std::string choice(const PlanOptions& plan = {}) const {
    return to_string(Plan<Complex>{Runtime{options()}, shape, plan}.choice());
  }

  /// Two plans must get the default, and one warning between them.
  void expect_ignored(const std::string& mention) const {
    const std::string before = read();
    const Runtime runtime{options()};
    testing::internal::CaptureStderr();
    for (int plan = 0; plan < 2; ++plan) EXPECT_EQ((Plan<Complex>{runtime, shape}.choice()), PlanChoice{});
    const std::string warning = testing::internal::GetCapturedStderr();
    EXPECT_EQ(occurrences(warning, "\n"), 1) << warning;
    EXPECT_EQ(occurrences(warning, mention), 1) << warning;
    EXPECT_EQ(read(), before);
  }
};

TEST_F(Wisdom, LaterPlansRunWhatItSays) {
  learn_odd_choice();
  EXPECT_EQ(choice(), odd_choice);
  const TestJob job{options()};
  EXPECT_TRUE(is_right_every_way(job, {shape}));
  EXPECT_EQ(run(job, {shape}).statistics.stages, (std::vector<std::string>{"Z", "Y", "X"}));

  const PlanDescription description = describe(type, shape, {}, {.runtime = options()});
  EXPECT_EQ(description.wisdom, odd_choice);
  EXPECT_EQ(description.stages[0].codelet, "fftw");
  EXPECT_EQ(description.stages[0].tile[2], 8);
}

TEST_F(Wisdom, GraphsRunWhatItSays) {
  learn_odd_choice();
  const Runtime runtime{options()};
  const Plan<Complex> plan{runtime, shape};
  auto input = plan.make_input();
  auto called = plan.make_output();
  auto submitted = plan.make_output();
  for (Index point = 0; point < shape.product(); ++point) input.data()[point] = std::sqrt(point);
  plan.forward(input, called);
  Graph graph{runtime};
  graph.forward(plan, input, submitted);
  runtime.submit(graph).wait();
  EXPECT_EQ(graph.statistics().tasks(), plan.statistics().tasks());
  // Another codelet would round otherwise.
  EXPECT_TRUE(std::equal(called.data(), called.data() + called.size(), submitted.data()));
}

TEST_F(Wisdom, ItsCodeletIsTheOneThatRuns) {
  learn();
  set("choice", to_string(PlanChoice{.fftw_only = true}));
  const oracle::Grid result = run(TestJob{options()}, {shape}).result;
  EXPECT_TRUE(result == run(TestJob{{.workers = 1, .codelet = "fftw"}}, {shape}).result);
  EXPECT_FALSE(result == run(TestJob{{.workers = 1}}, {shape}).result);
}

TEST_F(Wisdom, HoldsOnlyForItsProblemAndLayout) {
  learn_odd_choice();
  const Runtime runtime{options()};
  EXPECT_EQ((Plan<Complex>{runtime, {6, 8, 48}}.choice()), PlanChoice{});
  EXPECT_EQ((Plan<double>{runtime, shape}.choice()), PlanChoice{});
  EXPECT_EQ((Plan<Complex>{runtime, shape, {.input_strides = {1, 6, 48}}}.choice()), PlanChoice{});
  EXPECT_EQ(describe(type, shape, {}, {.runtime = {.workers = 2, .wisdom = path()}}).wisdom, "");
}

TEST_F(Wisdom, OptionsAndVariablesBeatIt) {
  learn_odd_choice();
  EXPECT_EQ(choice({.grain = 5, .fusion = Fusion::fused}),
            "grid=auto waves=auto block=8 grain=auto fusion=auto codelet=fftw");
  const ScopedVariable codelet{"POOLFFT_CODELET", "auto"};
  const ScopedVariable block{"POOLFFT_BLOCK", "16"};
  EXPECT_EQ(choice(), "grid=auto waves=auto block=auto grain=128KiB fusion=unfused codelet=auto");
}

TEST_F(Wisdom, TuningWithAGivenPartLeavesTheFreeResult) {
  learn_odd_choice();
  const TuningReport report =
      tune(Runtime{options()}, type, shape, {.fusion = Fusion::fused, .tuning_seconds = ample_seconds});
  EXPECT_EQ(report.given, std::vector<std::string>{"fusion"});
  EXPECT_EQ(std::ranges::count(report.trials, "fusion", &TuningTrial::step), 0);
  EXPECT_EQ(choice(), odd_choice);
}

TEST_F(Wisdom, AnEffortTunesOnlyWhereThereIsNone) {
  const PlanOptions measuring{.effort = Effort::measure, .tuning_seconds = ample_seconds};
  const std::string first = choice(measuring);
  EXPECT_EQ(occurrences(read(), "\nchoice " + first + "\n"), 1);
  set("choice", odd_choice);
  for (int run = 0; run < 3; ++run) EXPECT_EQ(choice(measuring), odd_choice);
}

TEST_F(Wisdom, NoTimeLosesNothing) {
  learn_odd_choice();
  const TuningReport report = tune(Runtime{options()}, type, shape, {.tuning_seconds = 0});
  EXPECT_TRUE(report.trials.empty());
  EXPECT_FALSE(report.is_kept);
  EXPECT_EQ(choice(), odd_choice);
}

TEST_F(Wisdom, ConcurrentWritersLoseNothing) {
  constexpr int writers = 6;
  constexpr int each = 3;
  const Runtime keeps_starpu{options()};
  {
    std::vector<std::jthread> threads;
    threads.reserve(writers);
    for (int writer = 0; writer < writers; ++writer) {
      threads.emplace_back([this, writer] {
        for (int turn = 0; turn < each; ++turn) learn({2, 2 + turn, 2 + writer});
      });
    }
  }
  EXPECT_EQ(occurrences(read(), "\nchoice "), writers * each);
}

TEST_F(Wisdom, SurvivesAnEditorOnWindows) {
  learn_odd_choice();
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : read() + "# tuned on Monday\n")
    text += letter == '\n' ? " \r\n" : std::string{letter};
  write(text);
  EXPECT_EQ(choice(), odd_choice);
}

TEST_F(Wisdom, DamagedOrForeignIsIgnoredWithAWarning) {
  learn_odd_choice();
  const std::string good = read();
  write(good.substr(0, good.size() - 3));
  expect_ignored("is damaged at line 8");
  write(good);
  for (const char* bad : {"grid=auto waves=-1 block=auto", "grid=2 waves=auto block=auto",
                          "grid=auto waves=auto block=99999999999"}) {
    set("choice", std::string{bad} + " grain=auto fusion=unfused codelet=auto");
    expect_ignored("is damaged at line 8");
  }
  set("choice", to_string(PlanChoice{.process_grid = {2, 3}}));
  expect_ignored("does not fit the ranks");
  write(good);
  set("machine", "Cray-1");
  expect_ignored("another machine (Cray-1)");
  write("format poolfft-wisdom\nversion one\n");
  expect_ignored("is damaged at line 2");
  write("(fftw-3.3.10 fftw_wisdom\n)\n");
  expect_ignored("is not poolfft's");
}

TEST_F(Wisdom, ANewerFileIsNeitherUsedNorChanged) {
  learn_odd_choice();
  set("version", "2");
  const std::string newer = read();
  const std::string cause = "has version 2, which needs a newer poolfft";
  expect_ignored(cause);
  EXPECT_TRUE(refuses(
      ErrorKind::setting, [&] { learn(); }, cause));
  testing::internal::CaptureStderr();
  std::ignore = choice({.effort = Effort::measure, .tuning_seconds = ample_seconds});
  EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(), "cannot write wisdom"), 1);
  EXPECT_EQ(read(), newer);
}

TEST_F(Wisdom, WritingSetsDamageAsideAndKeepsTheRest) {
  learn_odd_choice();
  const std::string damaged = read() + "\nproblem 8x8";
  write(damaged);
  testing::internal::CaptureStderr();
  learn({4, 4, 4});
  EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(), "set aside as " + path(".set-aside")), 1);
  EXPECT_EQ(read(".set-aside"), damaged);
  EXPECT_EQ(occurrences(read(), "\nproblem "), 2);
  EXPECT_EQ(choice(), odd_choice);
}

TEST_F(Wisdom, AFileThatCannotBeWrittenStopsTuneButNoPlan) {
  const Runtime runtime{{.workers = 1, .wisdom = path("/missing/file")}};
  EXPECT_TRUE(refuses(
      ErrorKind::setting, [&] { tune(runtime, type, shape); }, "cannot write wisdom"));
  testing::internal::CaptureStderr();
  EXPECT_EQ(
      (Plan<Complex>{runtime, shape, {.effort = Effort::measure, .tuning_seconds = ample_seconds}}.shape()),
      shape);
  EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(), "cannot write wisdom"), 1);
}

TEST(TuningOptions, BadOnesAreRefused) {
  const Runtime runtime{{.workers = 1}};
  EXPECT_TRUE(refuses(
      ErrorKind::argument,
      [&] {
        Plan<double>{runtime, shape, {.waves = -1}};
      },
      "waves"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument,
      [&] {
        Plan<double>{runtime, shape, {.block = -1}};
      },
      "block"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { tune(runtime, type, shape, {.tuning_seconds = std::nan("")}); },
      "tuning_seconds"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { tune(runtime, type, shape, {}, {.exhaustive = true}); },
      "comparison_rounds"));
  EXPECT_TRUE(refuses(
      ErrorKind::setting, [] { Runtime{{.effort = "patient"}}; }, "estimate, measure"));
}

}  // namespace
}  // namespace poolfft
