// How the shared code uses a back end, which only the simulated one can tell.
#include <cerrno>

#include "rig.hpp"

namespace poolfft::codelets {
namespace {

using tasks::LineKind;
using tasks::Precision;

/// An operation in place on one dense block, whose codelet stays.
class Pipelines : public testing::Test {
 protected:
  void set_up(const Index3& shape, const std::vector<int>& axes, Home home, Index memory_limit = 0) {
    problem = problem_of(Precision::float64, shape, axes, LineKind::forward);
    device = context.open(memory_limit);
    array = std::make_unique<TestArray>(problem.region, Precision::float64, false, Layout{});
    problem.write(problem.input(), array->view());
    placed = std::make_unique<PlacedView>(*device, array->view(), 16, home);
    codelet = device->plan(problem.operation, {});
    backend.counts = {};
  }

  [[nodiscard]] DeviceCodelet::Outcome run() const {
    return codelet->run(problem.region, placed->view(), placed->view(), 1);
  }
  [[nodiscard]] DeviceCodelet::Outcome enqueue(SimulatedBackend::Stream& stream, double scale = 1) const {
    return codelet->enqueue(placed->view().front(), placed->view().front(), scale, &stream);
  }
  [[nodiscard]] bool holds(const oracle::Grid& expected) const {
    placed->bring_back();
    return oracle::relative_error(problem.read(array->view()), expected) <= 2 * problem.error_bound();
  }
  [[nodiscard]] bool is_right() const { return holds(problem.expected(problem.input())); }

  SimulatedBackend::Stream first_stream;
  SimulatedBackend::Stream second_stream;
  SimulatedDevice context;
  SimulatedBackend& backend = context.backend();
  Problem problem;
  std::shared_ptr<Device> device;
  std::unique_ptr<TestArray> array;
  std::unique_ptr<PlacedView> placed;
  std::unique_ptr<DeviceCodelet> codelet;
};

TEST_F(Pipelines, ThreeChunksAreUnderWayWithinTheLimit) {
  set_up({8, 37, 32}, {0}, Home::pageable, 40000);
  EXPECT_EQ(run().error, 0);
  EXPECT_LE(backend.counts.peak_bytes, 40000);
  EXPECT_EQ(backend.counts.uploads_ahead, 2);
  EXPECT_EQ(backend.counts.plans, 1) << "a remainder uses the plan of a whole chunk";
  EXPECT_TRUE(is_right());
}

TEST_F(Pipelines, PinnedMemoryIsCopiedDirectlyWithOneCallAChunk) {
  set_up({8, 37, 32}, {0}, Home::pinned, 40000);
  EXPECT_EQ(run().error, 0);
  EXPECT_EQ(backend.counts.staging_buffers, 0);
  EXPECT_EQ(backend.counts.transfers, 2 * backend.counts.transforms);
  EXPECT_TRUE(is_right());
}

TEST_F(Pipelines, AWarmRunPreparesNothing) {
  set_up({8, 37, 32}, {0, 2}, Home::pageable, 100000);
  EXPECT_GT(run().preparation_seconds, 0);
  backend.counts = {};
  EXPECT_EQ(run().preparation_seconds, 0);
  EXPECT_EQ(backend.counts.allocations + backend.counts.staging_buffers + backend.counts.plans, 0);
  codelet.reset();
  EXPECT_EQ(backend.allocated_bytes(), 0);
}

TEST_F(Pipelines, ChunksFitWhatIsFree) {
  backend.reported_capacity = 30000;
  set_up({8, 37, 32}, {0}, Home::pageable);
  EXPECT_EQ(run().error, 0);
  EXPECT_EQ(backend.counts.plans, 1) << "it planned for chunks that could not fit";
  EXPECT_TRUE(is_right());
}

TEST_F(Pipelines, ChunksShrinkWhenAllocationFails) {
  backend.true_capacity = 3000;
  set_up({8, 37, 32}, {0}, Home::pageable);
  EXPECT_EQ(run().error, 0);
  EXPECT_TRUE(is_right());
}

TEST_F(Pipelines, AFullDeviceLeavesTheTaskForAnother) {
  backend.true_capacity = 100;
  set_up({8, 37, 32}, {0}, Home::pageable);
  const auto outcome = run();
  EXPECT_EQ(outcome.error, ENOMEM);
  EXPECT_FALSE(outcome.has_committed);
  EXPECT_TRUE(holds(problem.input()));
}

TEST_F(Pipelines, AFailureTellsWhetherItCommittedAndLeavesNoWorkBehind) {
  set_up({8, 37, 32}, {0}, Home::pinned, 40000);
  for (const Index successes : {0, 2}) {
    backend.transforms_until_failure = successes;
    const auto outcome = run();
    EXPECT_EQ(outcome.error, EIO);
    EXPECT_TRUE(backend.is_idle());
    EXPECT_EQ(outcome.has_committed, successes > 0);
    EXPECT_EQ(holds(problem.input()), successes == 0);
  }
}

TEST_F(Pipelines, AnArrayMayTakeTheMemoryOfTheBuffers) {
  backend.true_capacity = 400000;
  set_up({8, 37, 32}, {0}, Home::pageable);
  EXPECT_EQ(run().error, 0);
  EXPECT_NE(device->allocate(390000), nullptr);
}

TEST_F(Pipelines, ADenseGridIsOneTransformInTheCallersStream) {
  set_up({4, 6, 8}, {0, 1, 2}, Home::device);
  EXPECT_EQ(enqueue(first_stream).error, 0);
  EXPECT_EQ(backend.counts.transforms, 1);
  EXPECT_EQ(backend.counts.moves + backend.counts.transfers, 0);
  EXPECT_TRUE(backend.is_idle());

  const Index done = first_stream.done;
  EXPECT_EQ(enqueue(first_stream, 0.5).error, 0);
  EXPECT_EQ(first_stream.done, done) << "it waited for the stream";
  EXPECT_EQ(device->finish(&first_stream), 0);
  EXPECT_TRUE(holds(oracle::scaled(problem.expected(problem.expected(problem.input())), 0.5)));
}

TEST_F(Pipelines, StreamsDoNotUseTheBuffersAtOnce) {
  set_up({4, 6, 8}, {0, 1}, Home::device);
  EXPECT_EQ(enqueue(first_stream).error, 0);
  EXPECT_EQ(enqueue(second_stream).error, 0);
  EXPECT_FALSE(first_stream.waiting.empty());
  EXPECT_EQ(device->finish(&second_stream), 0);
  EXPECT_TRUE(first_stream.waiting.empty());
  EXPECT_TRUE(holds(problem.expected(problem.expected(problem.input()))));
}

TEST_F(Pipelines, HostMemoryCannotBeEnqueued) {
  set_up({4, 6, 8}, {0, 1, 2}, Home::pinned);
  EXPECT_EQ(enqueue(first_stream).error, EINVAL);
}

}  // namespace
}  // namespace poolfft::codelets
