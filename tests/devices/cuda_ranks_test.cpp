// A CUDA program on ranks, whose arrays stay on their GPUs. Ranks share one where there are too few.
#include <numbers>
#include <numeric>

#include "cuda_rig.hpp"
#include "gpu_aware_mpi.hpp"
#include "plan_rig.hpp"
#include "support/ranks.hpp"

namespace poolfft {
namespace {

constexpr Index3 uneven_grid{10, 12, 34};

const std::map<std::string, std::string> aware_mpi{{"gpu-aware-mpi", "on"}};

int rank() { return rank_in(MPI_COMM_WORLD); }

int choose_device() {
  int devices = 0;
  EXPECT_EQ(cudaGetDeviceCount(&devices), cudaSuccess);
  // Backwards, so that the first rank does not have the device that every thread starts with.
  const int device = devices - 1 - rank() % devices;
  EXPECT_EQ(cudaSetDevice(device), cudaSuccess);
  return device;
}

/// Within a node, between nodes, and both. Only on the emulator can this MPI take a GPU's memory.
std::vector<RuntimeOptions> all_routes() {
  std::vector<RuntimeOptions> routes{{}, {.transport = "messages"}, {.ranks_per_node = 2}};
  if (emulator::find_control() != nullptr) {
    routes.push_back({.transport = "messages", .flags = aware_mpi});
    routes.push_back({.ranks_per_node = 2, .flags = aware_mpi});
  }
  for (RuntimeOptions& options : routes) options.workers = 1;
  return routes;
}

std::string name_of(const RuntimeOptions& route) {
  return route.transport + ", " + std::to_string(route.ranks_per_node) + " a node, aware " +
         std::to_string(route.flags.size());
}

/// Runs `call(from, to)` on the host's arrays and on the GPU's.
template <class T>
void expect_as_on_host(Index size, const std::function<void(T*, T*)>& call) {
  std::vector<T> from = oracle::random_values<T>(size, rank());
  std::vector<T> to = from;
  const DeviceArray device_from{from};
  const DeviceArray device_to{to};
  call(from.data(), to.data());
  call(device_from.data(), device_to.data());
  EXPECT_LE(oracle::relative_error(device_to.download(), oracle::exact(to)), 1e-14);
}

class CudaRanks : public testing::Test {
 protected:
  void SetUp() override {
    constexpr auto cuda = codelets::DeviceKind::cuda;
    if (codelets::list_devices(cuda).empty())
      GTEST_SKIP() << "no cuda device: " << codelets::why_no_devices(cuda);
    number = choose_device();
    device = codelets::open_device(codelets::list_devices(cuda)[number], 0);
  }

  int number = 0;
  std::shared_ptr<codelets::Device> device;
};

TEST_F(CudaRanks, EveryLayoutIsRightOnEveryRoute) {
  const int ranks = size_of(MPI_COMM_WORLD);
  // Cut along x, so that the boxes hold no whole rows.
  const auto edge = [&](int place) { return uneven_grid[2] * place / ranks; };
  const Box own{{0, 0, edge(rank())}, {uneven_grid[0], uneven_grid[1], edge(rank() + 1) - edge(rank())}};
  const std::vector<PlanOptions> layouts{{.grain = 100},
                                         {.free_output = true},
                                         {.grain = 30, .decomposition = Decomposition::pencils},
                                         {.input = own, .real_axis = 1}};
  for (const RuntimeOptions& route : all_routes()) {
    const TestJob job{MPI_COMM_WORLD, route};
    for (const PlanOptions& layout : layouts) {
      SCOPED_TRACE(name_of(route) + ", layout " + std::to_string(&layout - layouts.data()));
      for (const ElementType type : {ElementType::complex128, ElementType::float32}) {
        for (const bool in_place : {false, true})
          expect_right_on_device(
              job, *device, {.shape = uneven_grid, .type = type, .in_place = in_place, .options = layout});
      }
    }
  }
}

template <class Factor, class P>
void expect_factors_as_on_host(const P& plan) {
  using Input = typename P::input_type;
  // Mirrored along z, and constant along y.
  const Index3 shape = plan.output_box().shape;
  const Index3 strides{-shape[2], 0, 1};
  const Index first = std::max<Index>(shape[0] - 1, 0) * shape[2];
  const std::vector<Factor> factors = oracle::random_values<Factor>(shape[0] * shape[2] + 1, 7);
  std::vector<Input> field = oracle::random_values<Input>(plan.buffer_size() + 1, rank());
  const DeviceArray device_factors{factors};
  const DeviceArray device_field{field};
  plan.convolve(field, field, multiply_by(factors.data() + first, strides));
  plan.convolve(device_field.data(), device_field.data(),
                multiply_by(device_factors.data() + first, strides));
  EXPECT_LE(oracle::relative_error(device_field.download(), oracle::exact(field)),
            2 * oracle::error_bound<Input>(uneven_grid.product()));
}

TEST_F(CudaRanks, FactorsOfEveryTypeAreRight) {
  for (const RuntimeOptions& route :
       {RuntimeOptions{.workers = 1}, {.workers = 1, .transport = "messages"}}) {
    SCOPED_TRACE(name_of(route));
    const Runtime runtime{MPI_COMM_WORLD, route};
    const Box all_or_none = rank() == 0 ? Box{{}, uneven_grid} : Box{};
    const PlanOptions stores_spectrum{.kinds = {AxisKind::none, AxisKind::none, AxisKind::periodic}};
    for (const PlanOptions& options : {PlanOptions{}, {.input = all_or_none}, stores_spectrum}) {
      expect_factors_as_on_host<float>(Plan<float>{runtime, uneven_grid, options});
      expect_factors_as_on_host<std::complex<float>>(Plan<float>{runtime, uneven_grid, options});
    }
    expect_factors_as_on_host<double>(RealToRealPlan<double>{
        runtime, uneven_grid, {.kinds = {AxisKind::dct2, AxisKind::dst1, AxisKind::dct1}}});
  }
}

TEST_F(CudaRanks, RoundedValuesOfTheHostKeepTheirTolerance) {
  constexpr double tolerance = 1e-4;
  for (const char* policy : {"owner", "z-first"}) {
    const Runtime runtime{MPI_COMM_WORLD, {.devices = "cuda", .policy = policy, .transport = "messages"}};
    const Plan<Complex> exact{runtime, {16, 20, 70}};
    const Plan<Complex> rounded{runtime, {16, 20, 70}, {.grain = 16, .tolerance = tolerance}};
    const std::vector<Complex> field = oracle::random_values<Complex>(exact.buffer_size(), rank());
    std::vector<Complex> expected(field.size());
    std::vector<Complex> actual(field.size());
    exact.forward(field, expected);
    for (int call = 0; call < 2; ++call) rounded.forward(field, actual);
    const double error = oracle::relative_error(actual, oracle::exact(expected));
    EXPECT_TRUE(error > 1e-12 && error < tolerance) << policy << ": " << error;
  }
}

TEST_F(CudaRanks, AllThatAPlanCanDoRunsOnTheDevice) {
  const auto filter = with_device_form(
      [](const Tile& tile, TileView<Complex> values) { clear_odd_rows(tile, values); },
      [](const Tile& tile, TileView<Complex> values) { clear_odd_rows_on_device(tile, values); });
  emulator::Control* const emulator = emulator::find_control();
  for (const RuntimeOptions& route : all_routes()) {
    SCOPED_TRACE(name_of(route));
    const Runtime runtime{MPI_COMM_WORLD, route};
    const Plan<Complex> plan{runtime, uneven_grid};
    const Plan<Complex> mixed{
        runtime, uneven_grid, {.kinds = {AxisKind::dct2, AxisKind::dst1, AxisKind::periodic}}};
    const Plan<Complex> padded{
        runtime, uneven_grid, {.padded_shape = {15, 16, 40}, .modes = {8, 7, 9}, .split_nyquist = true}};
    const Index size = plan.buffer_size();
    const auto expect_on_device = [&](const std::function<void(Complex*, Complex*)>& call) {
      expect_as_on_host<Complex>(2 * size, [&](Complex* from, Complex* to) {
        if (emulator != nullptr) emulator->counts = {};
        call(from, to);
        if (emulator != nullptr && (route.flags == aware_mpi || runtime.info().nodes == 1)) {
          EXPECT_EQ(emulator->counts.bytes_to_host, 0);
        }
      });
    };
    expect_on_device([&](Complex* from, Complex* to) { mixed.forward(from, to); });
    expect_on_device([&](Complex* from, Complex* to) { padded.forward(from, to); });
    expect_on_device([&](Complex* from, Complex* to) { padded.backward(from, to); });
    expect_on_device([&](Complex* from, Complex* to) { plan.convolve(from, to, filter); });
    expect_on_device([&](Complex* from, Complex* to) { padded.convolve(from, to, movable(filter)); });
    const Plan<Complex> lines{
        runtime, uneven_grid, {.kinds = {AxisKind::none, AxisKind::periodic, AxisKind::none}}};
    const std::vector<Complex> factors = oracle::random_values<Complex>(size, 7);
    const DeviceArray device_factors{factors};
    for (const Plan<Complex>* convolving : {&plan, &lines}) {
      expect_on_device([&](Complex* from, Complex* to) {
        const bool on_device = codelets::device_holding(from) != nullptr;
        convolving->convolve(from, to, multiply_by(on_device ? device_factors.data() : factors.data()));
      });
    }
    expect_on_device([&](Complex* from, Complex* to) {
      plan.forward_batch({from, from + size}, {to, to + size});
    });
    expect_on_device([&](Complex* from, Complex* to) {
      Graph graph{runtime};
      graph.forward(plan, from, to);
      graph.apply(plan.output_domain(), movable(filter), writes(to));
      graph.backward(mixed, to, to + size);
      runtime.submit(graph).wait();
    });
  }
}

TEST_F(CudaRanks, RanksOfANodeSendNoData) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, uneven_grid};
  expect_as_on_host<Complex>(plan.buffer_size(), [&](Complex* from, Complex* to) { plan.forward(from, to); });
  EXPECT_EQ(plan.statistics().bytes_sent(), 0) << "these GPUs do not reach each other through IPC";
}

TEST_F(CudaRanks, ADeviceFormFindsItsArraysDeviceCurrent) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, uneven_grid};
  const DeviceArray field{std::vector<Complex>(plan.buffer_size())};
  int current = -1;
  Graph graph{runtime};
  graph.apply(plan.input_domain(),
              with_device_form([](const Tile&, TileView<Complex>) {},
                               [&](const Tile&, TileView<Complex>) { cudaGetDevice(&current); }),
              writes(field.data()));
  runtime.submit(graph).wait();
  EXPECT_EQ(current, number);
}

TEST_F(CudaRanks, NoNeighbourReadsAnArrayBeforeItsStreamIsDone) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, uneven_grid};
  const std::vector<Complex> zeros(plan.buffer_size());
  const DeviceArray field{zeros};
  const auto stream = make_stream();
  // The second round finds new memory at the same addresses.
  for (const double value : {1, 2}) {
    const DeviceArray source{std::vector<Complex>(plan.buffer_size(), value)};
    plan.forward(source.data(), field.data(), {.stream = stream.get()});
    EXPECT_NEAR(field.download()[0].real(), rank() == 0 ? value * uneven_grid.product() : 0, 1e-9);
    cudaMemsetAsync(source.data(), 0, source.bytes(), stream.get());
    plan.forward(source.data(), field.data(), {.stream = stream.get()});
    EXPECT_EQ(field.download(), zeros);
  }
}

class EmulatedRanks : public OnEmulator {
 protected:
  struct Cost {
    emulator::Counts counts;
    Index extra_bytes = 0;
    Statistics statistics;
  };
  static constexpr Index3 large_grid{256, 256, 256};
  static constexpr Index array_bytes = large_grid.product() * 16 / 4;

  void SetUp() override {
    OnEmulator::SetUp();
    if (!IsSkipped()) choose_device();
  }

  /// Of the second call, which goes back from one wave. Its work stays put, so that each rank has its own.
  Cost cost_of(RuntimeOptions route, const Index3& grid = large_grid) {
    route.workers = 1;
    route.policy = "owner";
    const Runtime runtime{MPI_COMM_WORLD, route};
    const Plan<Complex> plan{runtime, grid};
    std::vector<Complex> wave(plan.buffer_size());
    const Index3 index{grid[0] - 3, 5, 7};
    for (const Point point : plan.output_points())
      wave[point.offset] = point.index == index ? static_cast<double>(grid.product()) : 0;
    const DeviceArray from{wave};
    const DeviceArray to{wave};
    emulator->counts = {};
    plan.backward(from.data(), to.data());
    const Index extra_bytes = emulator->counts.peak_bytes - 2 * static_cast<Index>(from.bytes());
    cudaMemset(to.data(), 0, to.bytes());
    emulator->counts = {};
    plan.backward(from.data(), to.data());
    Cost cost{emulator->counts, extra_bytes, plan.statistics()};

    std::vector<Complex> roots(grid[0]);
    for (Index k = 0; k < grid[0]; ++k) roots[k] = std::polar(1.0, 2 * std::numbers::pi * k / grid[0]);
    const std::vector<Complex> result = to.download();
    Index wrong = 0;
    for (const Point point : plan.input_points()) {
      const auto [z, y, x] = point.index;
      const Complex expected = roots[(z * index[0] + y * index[1] + x * index[2]) % grid[0]];
      wrong += std::norm(result[point.offset] - expected) < 1e-26 ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0);
    return cost;
  }

  static void expect_lean(const Cost& cost) {
    const emulator::Counts& counts = cost.counts;
    EXPECT_EQ(counts.allocations + counts.pinned_allocations + counts.plans, 0);
    EXPECT_EQ(counts.waits, 1) << "each join waits for the caller's stream, and nothing else waits";
    EXPECT_LE(counts.device_traffic, 7 * 2 * array_bytes);
    EXPECT_LE(cost.extra_bytes, array_bytes);
    if (rank() == 0) {
      std::printf("%.2f sweeps, %.2f arrays beyond the caller's\n",
                  counts.device_traffic / (2.0 * array_bytes),
                  static_cast<double>(cost.extra_bytes) / array_bytes);
    }
  }
};

TEST_F(EmulatedRanks, WithinANodeNoByteCrossesTheHost) {
  const Cost cost = cost_of({});
  expect_lean(cost);
  EXPECT_EQ(cost.counts.bytes_to_host + cost.counts.bytes_to_device + cost.statistics.bytes_sent(), 0);
}

TEST_F(EmulatedRanks, AGpuAwareMpiGetsContiguousDeviceBuffers) {
  device_messages = {};
  const Cost cost = cost_of({.transport = "messages", .flags = aware_mpi});
  expect_lean(cost);
  EXPECT_EQ(cost.counts.bytes_to_host + cost.counts.bytes_to_device, 0);
  EXPECT_GT(device_messages.contiguous, 0);
  EXPECT_EQ(device_messages.strided, 0);
}

TEST_F(EmulatedRanks, OtherwiseEachSentByteGoesOutOnceAndInOnce) {
  const Cost cost = cost_of({.transport = "messages", .flags = {{"gpu-aware-mpi", "off"}}});
  expect_lean(cost);
  EXPECT_EQ(cost.statistics.ranks[rank()].bytes_sent, 2 * array_bytes * 3 / 4);
  EXPECT_EQ(cost.counts.bytes_to_host, 2 * array_bytes * 3 / 4);
  EXPECT_EQ(cost.counts.bytes_to_device, 2 * array_bytes * 3 / 4);
  EXPECT_EQ(cost.counts.pageable_bytes, 0);
}

TEST_F(EmulatedRanks, AnMpiIsBelievedOnlyIfItsVersionTellsTheTruth) {
  device_messages = {};
  cost_of({.transport = "messages"}, {16, 16, 16});
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
  EXPECT_EQ(device_messages.contiguous, 0);
#else
  EXPECT_GT(device_messages.contiguous, 0);
#endif
}

TEST_F(EmulatedRanks, ALimitOnDeviceMemoryHolds) {
  constexpr Index limit = 500000;
  for (RuntimeOptions route : all_routes()) {
    route.device_memory = limit;
    EXPECT_LE(cost_of(route, {64, 64, 64}).extra_bytes, limit + 2) << name_of(route);
  }
}

TEST_F(EmulatedRanks, GpusThatCannotReachEachOtherUseMessages) {
  emulator->settings.has_peer_access = false;
  EXPECT_GT(cost_of({}, {16, 16, 16}).statistics.bytes_sent(), 0);
}

TEST_F(EmulatedRanks, AGpuTakesLongRunsOfTheHostsPrivateArrays) {
  const Runtime runtime{MPI_COMM_WORLD, {.devices = "cuda", .policy = "owner"}};
  const Plan<Complex> plan{runtime, {32, 32, 32}, {.grain = 4}};
  std::vector<Complex> field(plan.buffer_size(), 1);
  plan.forward(field, field);
  EXPECT_EQ(field[0].real(), rank() == 0 ? 32 * 32 * 32 : 0);
  EXPECT_LE(10 * emulator->counts.transforms, plan.statistics().tasks() / 4);
}

TEST_F(EmulatedRanks, ManagedArraysUseMessages) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, uneven_grid};
  void* memory = nullptr;
  ASSERT_EQ(cudaMallocManaged(&memory, plan.buffer_size() * sizeof(Complex)), cudaSuccess);
  auto* const field = static_cast<Complex*>(memory);
  std::fill_n(field, plan.buffer_size(), 1);
  plan.forward(field, field);
  EXPECT_NEAR(field[0].real(), rank() == 0 ? uneven_grid.product() : 0, 1e-9);
  EXPECT_GT(plan.statistics().bytes_sent(), 0);
}

TEST_F(EmulatedRanks, APlanFollowsOneRanksArraysToAnotherGpu) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, uneven_grid};
  const Index size = plan.buffer_size();
  for (const int device : {0, 1}) {
    if (rank() == 1) cudaSetDevice(device);
    expect_as_on_host<Complex>(2 * size, [&](Complex* from, Complex* to) { plan.forward(from, to); });
    expect_as_on_host<Complex>(2 * size, [&](Complex* from, Complex* to) {
      plan.forward_batch({from, from + size}, {to, to + size});
    });
  }
}

TEST_F(EmulatedRanks, WorkMovesFromASlowGpuToItsNeighbours) {
  const Runtime runtime{MPI_COMM_WORLD, {.workers = 1, .inject = "slow:rank=1,factor=300"}};
  const Plan<Complex> plan{runtime, uneven_grid, {.grain = 6}};
  // A busy machine distorts speeds, so it has several tries.
  bool has_moved = false;
  for (int attempt = 0; attempt < 20 && !has_moved; ++attempt) {
    expect_as_on_host<Complex>(plan.buffer_size(),
                               [&](Complex* from, Complex* to) { plan.forward(from, to); });
    const Statistics statistics = plan.statistics();
    const std::vector<Index>& slow = statistics.ranks[1].workers[0].tasks;
    has_moved = std::accumulate(slow.begin(), slow.end(), Index{0}) < statistics.tasks() / 8;
    EXPECT_EQ(statistics.bytes_sent(), 0);
  }
  EXPECT_TRUE(has_moved);
}

TEST_F(EmulatedRanks, AGpuThatFailsIsOneErrorOnAllRanks) {
  for (const RuntimeOptions& route : all_routes()) {
    SCOPED_TRACE(name_of(route));
    const Runtime runtime{MPI_COMM_WORLD, route};
    const Plan<Complex> plan{runtime, uneven_grid};
    {
      const DeviceArray field{std::vector<Complex>(plan.buffer_size())};
      plan.forward(field.data(), field.data());
      // In its stream, so that it fails whoever runs its tasks.
      if (rank() == 1) {
        emulator->settings.transforms_until_fault = 0;
        const Runtime alone;
        Plan<Complex>{alone, {2, 2, 2}}.forward(field.data(), field.data());
      }
      EXPECT_TRUE(refuses(
          ErrorKind::failure, [&] { plan.forward(field.data(), field.data()); },
          "an illegal memory access was encountered"));
    }
    cudaDeviceReset();
  }
}

}  // namespace
}  // namespace poolfft
