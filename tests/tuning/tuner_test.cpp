// The tuner, and all that it may choose, on several ranks.
#include <algorithm>
#include <set>

#include "../fft3d/trial.hpp"
#include "wisdom_folder.hpp"

namespace poolfft {
namespace {

constexpr Index3 shape{12, 10, 36};
constexpr ElementType type = ElementType::complex128;

bool is_same_on_all_ranks(const std::string& text) {
  const std::uint64_t hash = std::hash<std::string>{}(text);
  std::array<std::uint64_t, 2> largest{hash, ~hash};
  MPI_Allreduce(MPI_IN_PLACE, largest.data(), 2, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
  return largest[0] == ~largest[1];
}

/// Each rank names a file of its own, and only the first rank's may count.
class Tuner : public testing::Test, protected WisdomFolder {
 protected:
  [[nodiscard]] RuntimeOptions options() const {
    return {.workers = 1, .transport = "messages", .wisdom = path()};
  }

  TestJob job_{MPI_COMM_WORLD, options()};
  int rank_ = job_.runtime.rank();
  int ranks_ = job_.runtime.ranks();
};

TEST_F(Tuner, AllRanksEndWithOneChoiceAndLaterPlansTakeIt) {
  const TuningReport report =
      tune(job_.runtime, type, shape, {.tuning_seconds = ample_seconds}, {.comparison_rounds = 2});
  std::string story = to_string(report.choice);
  std::set<std::string> steps;
  for (const TuningTrial& trial : report.trials) {
    story += to_string(trial.choice) + std::to_string(trial.ratio) + std::to_string(trial.modelled_seconds);
    steps.insert(trial.step);
  }
  EXPECT_TRUE(is_same_on_all_ranks(story));
  // Whether the other steps have candidates depends on the grid that won.
  for (const char* step : {"default", "grid", "codelet"}) EXPECT_TRUE(steps.contains(step)) << step;
  EXPECT_EQ(report.comparison.at(2).choice.waves, 1);
  EXPECT_EQ(report.comparison.at(2).seconds.size(), 2U);
  EXPECT_EQ(read().empty(), rank_ != 0);
  EXPECT_EQ((Plan<Complex>{job_.runtime, shape}.choice()), report.choice);

  const PlanChoice odd{{1, ranks_}, 2, 8, 128 << 10, Fusion::unfused, true};
  set("choice", to_string(odd));
  const TestJob later{MPI_COMM_WORLD, options()};
  const Plan<Complex> plan{later.runtime, shape};
  EXPECT_EQ(plan.choice(), odd);
  EXPECT_EQ(plan.input_box().shape[0], shape[0]);
  EXPECT_TRUE(is_right_every_way(later, {shape}));
  EXPECT_EQ(
      (Plan<Complex>{later.runtime, shape, {.decomposition = Decomposition::slabs}}.input_box().shape[1]),
      shape[1]);
}

TEST_F(Tuner, GivenBoxesStay) {
  const Index rows = shape[2] / ranks_;
  const Box box{{0, 0, rows * (ranks_ - 1 - rank_)}, {shape[0], shape[1], rows}};
  const PlanOptions given{.input = box,
                          .output = box,
                          .grain = 64,
                          .fusion = Fusion::fused,
                          .effort = Effort::measure,
                          .tuning_seconds = ample_seconds,
                          .block = 16};
  EXPECT_EQ((Plan<Complex>{job_.runtime, shape, given}.input_box()), box);
  set("choice", to_string(PlanChoice{.process_grid = {ranks_ / 2, 2}}));
  const TestJob later{MPI_COMM_WORLD, options()};
  const Plan<Complex> plan{later.runtime, shape, given};
  EXPECT_EQ(plan.choice().process_grid[1], 2);
  EXPECT_EQ(plan.input_box(), box);
  EXPECT_EQ(plan.output_box(), box);
  EXPECT_TRUE(is_right(later, {.shape = shape, .options = given}));
}

TEST_F(Tuner, StridesWithoutBoxesSettleTheGrid) {
  const PlanOptions strided{.input_strides = {400, 40, 1}, .tuning_seconds = 0};
  EXPECT_EQ(tune(job_.runtime, type, shape, strided).given, std::vector<std::string>{"grid"});
}

TEST_F(Tuner, EveryNumberOfWavesAndEveryBlockIsRight) {
  for (const auto& [waves, block] : {std::pair{1, 8}, {2, 16}, {3, 5}, {16, 256}}) {
    for (const ElementType element : {type, ElementType::float32}) {
      const PlanOptions plan{.grain = 24, .process_grid = {ranks_ / 2, 2}, .waves = waves, .block = block};
      EXPECT_TRUE(is_right_every_way(job_, {.shape = shape, .type = element, .options = plan}));
    }
  }
}

TEST_F(Tuner, EachWaveIsOneMessageForEachPeerAndWay) {
  const TestJob job{MPI_COMM_WORLD, {.workers = 1, .policy = "owner", .transport = "messages"}};
  for (const int waves : {1, 2, 4}) {
    const Trial trial{.shape = {8, 16, 8}, .options = {.grain = 8, .waves = waves}};
    EXPECT_EQ(run(job, trial).statistics.ranks[0].messages_sent, 2 * waves * (ranks_ - 1));
  }
}

TEST_F(Tuner, OneRanksMistakeIsTheSameErrorOnAll) {
  const Runtime plain{MPI_COMM_WORLD, {.workers = 1}};
  const Effort effort = rank_ == 1 ? Effort::measure : Effort::estimate;
  EXPECT_TRUE(refuses(
      ErrorKind::argument,
      [&] {
        Plan<Complex>{plain, shape, {.effort = effort}};
      },
      "effort is 0 on rank 0"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { tune(plain, type, shape, {}, {.comparison_rounds = rank_}); },
      "same on all"));
  EXPECT_TRUE(refuses(
      ErrorKind::setting,
      [&] {
        Runtime{MPI_COMM_WORLD, {.workers = 1, .wisdom = rank_ == 1 ? path() : ""}};
      },
      "wisdom"));
  const auto give_up = [&](const std::string&, double) {
    if (rank_ == 1) throw Error(ErrorKind::argument, "enough");
  };
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { tune(plain, type, shape, {}, {.progress = give_up}); }, "enough"));
}

}  // namespace
}  // namespace poolfft
