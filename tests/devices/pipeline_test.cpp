// How the shared code uses a back end, which only the emulator can tell.
#include <cerrno>

#include "codelets/device/blocks.hpp"
#include "cuda_rig.hpp"
#include "rig.hpp"
#include "runtime/memory/segment.hpp"
#include "runtime/memory/shared_file.hpp"

namespace poolfft::codelets {
namespace {

using tasks::LineKind;
using tasks::Precision;

/// An operation in place on one dense block, whose codelet stays.
class EmulatedPipelines : public OnEmulator {
 protected:
  void set_up(const Index3& shape, const std::vector<int>& axes, Home home, Index memory_limit = 0) {
    problem = problem_of(Precision::float64, shape, axes, LineKind::forward);
    codelet.reset();
    placed.reset();
    device = open_device(list_devices(DeviceKind::cuda).front(), memory_limit);
    array = std::make_unique<TestArray>(problem.region, Precision::float64, false, Layout{});
    problem.write(problem.input(), array->view());
    placed = std::make_unique<PlacedView>(*device, array->view(), 16, home);
    codelet = device->plan(problem.operation, {});
    bytes_before = emulator->allocated_bytes();
    emulator->counts = {};
  }

  [[nodiscard]] DeviceCodelet::Outcome run() const {
    return codelet->run(problem.region, placed->view(), placed->view(), 1);
  }
  [[nodiscard]] DeviceCodelet::Outcome enqueue(void* stream, double scale = 1) const {
    return codelet->enqueue(problem.region, placed->view(), placed->view(), scale, stream);
  }
  [[nodiscard]] bool holds(const oracle::Grid& expected) const {
    placed->bring_back();
    return oracle::relative_error(problem.read(array->view()), expected) <= 2 * problem.error_bound();
  }
  [[nodiscard]] bool is_right() const { return holds(problem.expected(problem.input())); }
  [[nodiscard]] const emulator::Counts& counts() const { return emulator->counts; }

  Problem problem;
  std::shared_ptr<Device> device;
  std::unique_ptr<TestArray> array;
  std::unique_ptr<PlacedView> placed;
  std::unique_ptr<DeviceCodelet> codelet;
  Index bytes_before = 0;
};

TEST_F(EmulatedPipelines, ThreeChunksAreUnderWayWithinTheLimit) {
  set_up({8, 37, 32}, {0}, Home::pageable, 40000);
  EXPECT_EQ(run().error, 0);
  EXPECT_LE(counts().peak_bytes - bytes_before, 40000);
  EXPECT_EQ(counts().most_waiting_transforms, 3);
  EXPECT_EQ(counts().pageable_bytes, 0);
  EXPECT_LE(counts().plans, 2) << "a remainder uses the plan of a whole chunk";
  EXPECT_TRUE(is_right());
}

TEST_F(EmulatedPipelines, PinnedMemoryIsCopiedDirectlyWithOneCallAChunk) {
  set_up({8, 37, 32}, {0}, Home::pinned, 40000);
  EXPECT_EQ(run().error, 0);
  EXPECT_EQ(counts().pinned_allocations, 0);
  EXPECT_GT(counts().transforms, 10);
  EXPECT_EQ(counts().copies, 2 * counts().transforms);
  EXPECT_EQ(counts().waits, 2 + 4) << "for the first chunk and the last, and for all queues to allocate";
  EXPECT_TRUE(is_right());
}

TEST_F(EmulatedPipelines, StartedTasksFollowEachOtherThroughTheBuffersWithoutAWait) {
  set_up({8, 36, 32}, {0}, Home::pinned, 40000);
  const auto start = [&](Index third) {
    const tasks::Block part =
        placed->view().front().within(device::slice_of(problem.region, 1, 12 * third, 12));
    return codelet->start(part.box, {&part, 1}, {&part, 1}, 1).completion;
  };
  std::array<std::unique_ptr<Completion>, 3> completions{start(0)};
  emulator->counts = {};
  for (const Index third : {1, 2}) completions[third] = start(third);
  EXPECT_EQ(counts().waits, 0);
  EXPECT_EQ(completions[2]->poll(), std::nullopt);
  EXPECT_EQ(completions[2]->wait(), 0);
  EXPECT_EQ(completions[0]->poll(), 0);
  EXPECT_TRUE(is_right());
}

TEST_F(EmulatedPipelines, ARegionOfASeriesArrivesWhileTheLastOneLeaves) {
  set_up({8, 36, 32}, {0}, Home::pinned);
  const auto run_third = [&](Index third) {
    const tasks::Block part =
        placed->view().front().within(device::slice_of(problem.region, 1, 12 * third, 12));
    return codelet->run_in_series(part.box, {&part, 1}, {&part, 1}, 1, [](const HostCopy&) { FAIL(); })
        .completion;
  };
  const tasks::Block& whole = placed->view().front();
  const auto first_value_of = [&](Index third) {
    return *reinterpret_cast<const double*>(
        whole.at(device::slice_of(problem.region, 1, 12 * third, 12).start));
  };
  const std::array before{first_value_of(0), first_value_of(1), first_value_of(2)};
  std::vector<std::unique_ptr<Completion>> completions;
  for (const Index third : {0, 1, 2}) {
    completions.push_back(run_third(third));
    EXPECT_EQ(first_value_of(third), before[third]) << "it has waited for its result";
  }
  EXPECT_EQ(completions.back()->wait(), 0);
  EXPECT_TRUE(is_right());
}

TEST_F(EmulatedPipelines, AWarmRunPreparesNothing) {
  set_up({8, 37, 32}, {0, 2}, Home::pageable, 100000);
  EXPECT_GT(run().preparation_seconds, 0);
  emulator->counts = {};
  EXPECT_EQ(run().preparation_seconds, 0);
  EXPECT_EQ(counts().allocations + counts().pinned_allocations + counts().plans, 0);
  codelet.reset();
  EXPECT_EQ(emulator->allocated_bytes(), bytes_before);
}

TEST_F(EmulatedPipelines, ChunksFitWhatIsFree) {
  set_up({8, 37, 32}, {0}, Home::pageable);
  emulator->settings.memory_bytes = 30000;
  EXPECT_EQ(run().error, 0);
  EXPECT_LE(counts().plans, 2) << "it planned for chunks whose buffers could not fit";
  EXPECT_TRUE(is_right());
}

TEST_F(EmulatedPipelines, ChunksShrinkWhenAllocationFails) {
  set_up({8, 37, 32}, {0}, Home::pageable);
  emulator->settings.usable_bytes = 10000;
  EXPECT_EQ(run().error, 0);
  EXPECT_TRUE(is_right());
}

TEST_F(EmulatedPipelines, AFullDeviceLeavesTheTaskForAnother) {
  set_up({8, 37, 32}, {0}, Home::pageable);
  emulator->settings.usable_bytes = 100;
  const auto outcome = run();
  EXPECT_EQ(outcome.error, ENOMEM);
  EXPECT_EQ(take_device_error(), "cudaMalloc failed: out of memory");
  EXPECT_FALSE(outcome.has_committed);
  EXPECT_TRUE(holds(problem.input()));
}

TEST_F(EmulatedPipelines, AFailureTellsWhetherItCommittedAndLeavesNoWorkBehind) {
  set_up({8, 37, 32}, {0}, Home::pinned, 40000);
  for (const Index successes : {0, 2}) {
    emulator->settings.transforms_until_refusal = successes;
    const auto outcome = run();
    EXPECT_EQ(outcome.error, EIO);
    EXPECT_TRUE(emulator->is_idle());
    EXPECT_EQ(outcome.has_committed, successes > 0);
    EXPECT_EQ(holds(problem.input()), successes == 0);
  }
}

TEST_F(EmulatedPipelines, ALateErrorBeforeTheFirstStoreHasNotCommitted) {
  for (const Home home : {Home::pinned, Home::pageable}) {
    set_up({8, 37, 32}, {0}, home, 40000);
    emulator->settings.transforms_until_fault = 0;
    const auto outcome = run();
    EXPECT_EQ(outcome.error, EIO);
    EXPECT_FALSE(outcome.has_committed);
    EXPECT_TRUE(holds(problem.input()));
    cudaDeviceReset();
  }
}

TEST_F(EmulatedPipelines, AnArrayMayTakeTheMemoryOfTheBuffers) {
  set_up({8, 37, 32}, {0}, Home::pageable);
  emulator->settings.usable_bytes = 400000;
  EXPECT_EQ(run().error, 0);
  EXPECT_NE(device->allocate(390000), nullptr);
}

TEST_F(EmulatedPipelines, DenseLinesPlanesAndGridsAreOneTransformInTheCallersStream) {
  const auto stream = make_stream();
  for (const std::vector<int>& axes : {std::vector{0, 1, 2}, {1, 2}, {2}, {0}}) {
    set_up({4, 6, 8}, axes, Home::device);
    EXPECT_EQ(enqueue(stream.get()).error, 0);
    EXPECT_EQ(counts().transforms, 1);
    EXPECT_EQ(counts().launches + counts().copies, 0);

    emulator->counts = {};
    EXPECT_EQ(enqueue(stream.get(), 0.5).error, 0);
    EXPECT_EQ(counts().waits, 0);
    EXPECT_EQ(device->finish(stream.get()), 0);
    EXPECT_TRUE(holds(oracle::scaled(problem.expected(problem.expected(problem.input())), 0.5)));
  }
}

TEST_F(EmulatedPipelines, RealLinesTakeHalfTheTrafficOfComplexOnes) {
  set_up({4, 6, 64}, {2}, Home::device);
  EXPECT_EQ(run().error, 0);
  const Index complex_traffic = std::exchange(emulator->counts, {}).device_traffic;

  const Problem real = problem_of(Precision::float64, {4, 6, 64}, {2}, LineKind::real_to_complex);
  const std::array memory{device->allocate(complex_traffic), device->allocate(complex_traffic)};
  const tasks::Block from = device::dense_block(real.region, memory[0].get(), tasks::row_major, 8);
  const tasks::Block to =
      device::dense_block(real.destination_region(), memory[1].get(), tasks::row_major, 16);
  emulator->counts = {};
  EXPECT_EQ(device->plan(real.operation, {})->run(real.region, {&from, 1}, {&to, 1}, 1).error, 0);
  EXPECT_EQ(counts().device_traffic, complex_traffic / 2 + 4 * 6 * 16);
}

TEST_F(EmulatedPipelines, RealLinesOfTheHostTakeHalfTheTrafficToo) {
  const auto traffic_of = [&](LineKind kind) {
    const std::shared_ptr<Device> own = open_device(list_devices(DeviceKind::cuda).front(), 0);
    emulator->counts = {};
    expect_right(*own, problem_of(Precision::float64, {4, 8, 256}, {2}, kind));
    return static_cast<double>(counts().device_traffic);
  };
  for (const LineKind kind : {LineKind::real_to_complex, LineKind::complex_to_real})
    EXPECT_NEAR(traffic_of(kind) / traffic_of(LineKind::forward), 0.5, 0.01);
}

TEST_F(EmulatedPipelines, StreamsDoNotUseTheBuffersAtOnce) {
  const std::array streams{make_stream(), make_stream()};
  set_up({4, 6, 8}, {0, 1}, Home::device);
  for (const auto& stream : streams) EXPECT_EQ(enqueue(stream.get()).error, 0);
  EXPECT_FALSE(emulator->is_idle());
  EXPECT_EQ(cudaStreamSynchronize(streams[1].get()), cudaSuccess);
  EXPECT_TRUE(emulator->is_idle());
  EXPECT_TRUE(holds(problem.expected(problem.expected(problem.input()))));
}

TEST_F(EmulatedPipelines, HostMemoryCannotBeEnqueued) {
  set_up({4, 6, 8}, {0, 1, 2}, Home::pinned);
  EXPECT_EQ(enqueue(nullptr).error, EINVAL);
}

TEST_F(EmulatedPipelines, AnArrayThatIsTakenFromItsNeighboursLeavesNoStalePagesPinned) {
  set_up({1, 1, 8}, {2}, Home::pageable);
  runtime::Segment segment;
  segment.memory = runtime::SharedFile{runtime::granule_bytes}.offer().map();
  segment.parts.emplace_back(segment.memory.data(), segment.memory.bytes());
  segment.pins.push_back(device->pin(segment.memory.data(), segment.memory.bytes()));
  ASSERT_NE(segment.pins[0], nullptr);
  ASSERT_TRUE(segment.unshare());

  const tasks::Block line{problem.region, segment.memory.data(), {0, 0, 16}};
  problem.write(problem.input(), {&line, 1});
  EXPECT_EQ(codelet->run(problem.region, {&line, 1}, placed->view(), 1).error, 0);
  EXPECT_TRUE(is_right());
}

}  // namespace
}  // namespace poolfft::codelets
