#include <cmath>

#include "../fft3d/trial.hpp"
#include "bench/model/plan_model.hpp"

namespace poolfft::model {
namespace {

constexpr ElementType type = ElementType::complex128;

Workload cube(Index n, bool on_gpus = false) { return {{n, n, n}, type, on_gpus}; }

TEST(ClassicModel, CountsFlopsAndBytes) {
  const Machine hopper = read_machine("hopper");
  EXPECT_NEAR(classic_estimate(hopper, cube(4096)).flops, 1.24e13, 0.005e13);
  EXPECT_NEAR(classic_estimate(hopper, cube(4096)).bytes, 1.1e12, 0.005e12);
  EXPECT_NEAR(classic_estimate(hopper, cube(131072)).flops, 5.74e17, 0.005e17);
  EXPECT_NEAR(classic_estimate(hopper, cube(131072)).bytes, 36e15, 0.05e15);
}

TEST(ClassicModel, FollowsThePublishedFormulas) {
  Machine machine = read_machine("hopper");
  const double nodes = 6392;
  // The longer lines exceed the cache.
  for (const double n : {4096.0, 1048576.0}) {
    const ClassicEstimate time = classic_estimate(machine, cube(static_cast<Index>(n)), 6.3);
    const double levels = std::max(std::log(n) / std::log(6e6 / 16), 1.0);
    EXPECT_NEAR(time.arithmetic / (3 * n * n / nodes * 5 * n * std::log2(n) / 50.4e9), 1, 1e-12);
    EXPECT_NEAR(time.memory / (3 * n * n / nodes * 6.3 * n * levels / (21.3e9 / 16)), 1, 1e-12);
    EXPECT_NEAR(time.network / (2 * n * n * n / (std::pow(nodes, 2.0 / 3) * 10e9 / 16)), 1, 1e-12);
  }
  machine.network = Network::fat_tree;
  EXPECT_DOUBLE_EQ(classic_estimate(machine, cube(1000)).network, 2 * 16e9 / (nodes * 10e9));
  machine.nodes = 1;
  EXPECT_EQ(classic_estimate(machine, cube(1000)).network, 0);
}

TEST(ClassicModel, EachGpuHasItsOwnBus) {
  const ClassicEstimate time = classic_estimate(read_machine("keeneland"), cube(1000, true));
  EXPECT_DOUBLE_EQ(time.bus, 6 * 16e9 / (360 * 8e9));
  EXPECT_DOUBLE_EQ(time.memory, 12 * 16e9 / (360 * 144e9));
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [] { classic_estimate(read_machine("keeneland"), cube(8)); }, "no [cpu]"));
}

TEST(ClassicModel, TheCpuMachineOf2020WinsByItsNetwork) {
  const ClassicEstimate cpus = classic_estimate(read_machine("cpu-2020"), cube(21000));
  const ClassicEstimate gpus = classic_estimate(read_machine("gpu-2020"), cube(21000, true));
  EXPECT_NEAR(cpus.arithmetic / gpus.arithmetic, 1, 0.05);
  EXPECT_NEAR(gpus.seconds() / cpus.seconds(), 4.3, 0.1);
  EXPECT_EQ(gpus.bottleneck().first, "network");
}

TEST(PlanModel, SendsWhatThePlanSends) {
  const Index3 shape{128, 128, 128};
  const Scenario scenario{.in_place = true, .ranks = 8};
  for (const PlanOptions& plan :
       {PlanOptions{}, PlanOptions{.process_grid = {2, 4}}, PlanOptions{.free_output = true}}) {
    const PlanDescription sent = describe(type, shape, plan, scenario);
    const double seconds =
        estimate(type, shape, {.link = 1e6, .message_seconds = 0}, plan, scenario).total.network;
    EXPECT_NEAR(seconds * 1e6, static_cast<double>(sent.bytes_sent), 1e-3);
  }
}

TEST(PlanModel, WavesHideMessagesAndCostLatency) {
  const auto time = [](int waves, double latency) {
    return estimate(type, {256, 256, 256}, {.link = 2e9, .message_seconds = latency}, {.waves = waves},
                    {.ranks = 4})
        .total;
  };
  const StageEstimate whole = time(1, 0);
  EXPECT_NEAR(whole.seconds, whole.arithmetic + whole.memory + whole.scheduling + whole.network, 1e-12);
  EXPECT_LT(time(16, 0).seconds, 0.9 * whole.seconds);
  EXPECT_GT(time(16, 1e-3).seconds, time(1, 1e-3).seconds);
}

TEST(PlanModel, NamesTheBottleneck) {
  const auto bottleneck = [](const Rates& rates, const PlanOptions& plan = {}) {
    return estimate(type, {256, 256, 256}, rates, plan, {.ranks = 2}).bottleneck;
  };
  EXPECT_EQ(bottleneck({.flops = 1e8}), "arithmetic");
  EXPECT_EQ(bottleneck({.memory = 1e8}), "memory");
  EXPECT_EQ(bottleneck({.link = 1e7}), "network");
  EXPECT_EQ(bottleneck({.task_seconds = 1e-5}, {.grain = grain::line}), "scheduling");
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { bottleneck({.memory = 0}); }, "positive"));
}

TEST(PlanModel, FusionSavesASweepOfThree) {
  const auto memory = [](Fusion fusion) {
    const Rates rates{.flops = 1e15, .memory = 1e9, .cache = 1e15, .strided_memory = 1e9};
    return estimate(type, {4096, 128, 128}, rates, {.fusion = fusion}, {.in_place = true}).total.memory;
  };
  EXPECT_NEAR(memory(Fusion::fused), 2 * 2 * 0x1p30 / 1e9, 0.01);
  EXPECT_NEAR(memory(Fusion::unfused), 3 * 2 * 0x1p30 / 1e9, 0.01);
}

TEST(PlanModel, StridedLinesNeedTwiceTheCache) {
  const auto misses = [](double cache_bytes) {
    const Rates rates{.memory = 1e9, .cache = 1e15, .strided_memory = 1e9, .cache_bytes = cache_bytes};
    const PlanEstimate plan = estimate(type, {128, 128, 128}, rates, {}, {.in_place = true});
    return std::pair{plan.stages.at(0).memory > 1e-3, plan.stages.at(1).memory > 1e-3};
  };
  EXPECT_EQ(misses(0x1p24), std::pair(true, true));
  EXPECT_EQ(misses(0x1p25), std::pair(true, false));
  EXPECT_EQ(misses(0x1p26), std::pair(false, false));
}

TEST(PlanModel, PrimesWithoutAnUnrolledButterflyCostMore) {
  const auto arithmetic = [](Index nx) { return estimate(type, {64, 64, nx}, {}, {}, {}).total.arithmetic; };
  EXPECT_LT(arithmetic(126), arithmetic(128));
  EXPECT_GT(arithmetic(130), 1.3 * arithmetic(128));
}

TEST(PlanModel, PrefetchingHidesSomeOfAContiguousSweep) {
  const auto memory = [](double flops, std::size_t stage) {
    return estimate(type, {256, 256, 256}, {.flops = flops}, {}, {}).stages.at(stage).memory;
  };
  EXPECT_EQ(memory(1e9, 0), memory(1e15, 0));
  EXPECT_LT(memory(1e9, 1), 0.7 * memory(1e15, 1));
}

TEST(PlanModel, HasARankForEachGpuUpToALimit) {
  EXPECT_EQ(model_plan(read_machine("keeneland"), cube(1024, true), 1, {}, {}).value_or(PlanModel{}).ranks,
            360);
  EXPECT_FALSE(model_plan(read_machine("cpu-2020"), cube(21000), 1, {}, {}));
}

}  // namespace
}  // namespace poolfft::model
