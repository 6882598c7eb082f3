// What ranks may assume of each other and of MPI: agreement on errors, ownership of arrays, tags and threads.
#include <atomic>
#include <cstring>
#include <thread>

#include "../dice.hpp"
#include "../separable.hpp"
#include "field.hpp"
#include "support/scoped_variable.hpp"

namespace {

// Sends, as seen through MPI's profiling interface.
struct Sends {
  std::atomic<int> highest_tag;
  std::atomic<int> standard;
  std::atomic<int> synchronous;
  std::atomic<int> on_the_hosts_communicator;
  std::atomic<int> from_other_threads;
} sends;

std::atomic<double> nothing_ends_until{0};

const std::thread::id main_thread = std::this_thread::get_id();

void note_send(std::atomic<int>& kind, int tag, MPI_Comm communicator) {
  ++kind;
  if (tag > sends.highest_tag) sends.highest_tag = tag;
  if (communicator == MPI_COMM_WORLD) ++sends.on_the_hosts_communicator;
  if (std::this_thread::get_id() != main_thread) ++sends.from_other_threads;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" POOLFFT_API int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag,
                                     MPI_Comm communicator, MPI_Request* request) {
  note_send(sends.standard, tag, communicator);
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}

extern "C" POOLFFT_API int MPI_Issend(const void* data, int count, MPI_Datatype type, int peer, int tag,
                                      MPI_Comm communicator, MPI_Request* request) {
  note_send(sends.synchronous, tag, communicator);
  return PMPI_Issend(data, count, type, peer, tag, communicator, request);
}

extern "C" POOLFFT_API int MPI_Testsome(int count, MPI_Request* requests, int* ended, int* indices,
                                        MPI_Status* statuses) {
  *ended = 0;
  return nothing_ends_until > 0 && MPI_Wtime() < nothing_ends_until
             ? MPI_SUCCESS
             : PMPI_Testsome(count, requests, ended, indices, statuses);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace poolfft {
namespace {

using namespace std::chrono_literals;

TEST(TwoRanksMessages, TagsStaySmallAtLineGrain) {
  const TestJob job{MPI_COMM_WORLD, {.transport = "messages"}};
  const Index3 shape{192, 192, 192};
  const Plan<Complex> plan{job.runtime, shape, {.grain = grain::line, .fusion = Fusion::unfused}};
  EXPECT_TRUE(SeparableField{shape}.is_transformed(job, plan, Arrays::host));
  EXPECT_EQ(plan.statistics().tasks(), 3 * 192 * 192);
  EXPECT_GT(sends.standard, 0);
  EXPECT_LT(sends.highest_tag, 32767);
}

Index sum_over_ranks(const Statistics& statistics, Index RankStatistics::*count) {
  Index sum = 0;
  for (const RankStatistics& rank : statistics.ranks) sum += rank.*count;
  return sum;
}

TEST(TwoRanksMessages, OfAShortCallAreAllData) {
  const TestJob job{MPI_COMM_WORLD, {.transport = "messages"}};
  const Plan<Complex> plan{job.runtime, {16, 16, 16}};
  for (int call = 0; call < 2; ++call)
    EXPECT_TRUE(SeparableField{plan.shape()}.is_transformed(job, plan, Arrays::host));
  const Statistics statistics = plan.statistics();
  EXPECT_EQ(sum_over_ranks(statistics, &RankStatistics::control_messages_sent), 0);
  EXPECT_EQ(sum_over_ranks(statistics, &RankStatistics::messages_sent), 4);
}

TEST(TwoRanksMessages, KeepNoRankInACallThatTheOtherHasLeft) {
  const TestJob job{MPI_COMM_WORLD, {.transport = "messages", .synchronous_sends = true, .timeout = 2}};
  const Plan<Complex> plan{job.runtime, {16, 16, 16}, {.free_output = true}};
  auto field = plan.make_input();
  auto spectrum = plan.make_output();
  for (int call = 0; call < 2; ++call) plan.forward(field, spectrum);
  // Long enough for a heartbeat.
  if (world_rank() == 0) nothing_ends_until = MPI_Wtime() + 1;
  plan.forward(field, spectrum);
  sleep_until_all_arrive(MPI_COMM_WORLD);
  EXPECT_GT(plan.statistics().ranks[0].control_messages_sent, 0);
}

TEST(TwoRanksMessages, OfALongCallAreMostlyData) {
  const TestJob job{MPI_COMM_WORLD, {.policy = "owner", .transport = "messages", .waves = 32}};
  const Plan<Complex> plan{job.runtime, {64, 64, 64}};
  EXPECT_TRUE(SeparableField{plan.shape()}.is_transformed(job, plan, Arrays::host));
  const Statistics statistics = plan.statistics();
  EXPECT_LT(sum_over_ranks(statistics, &RankStatistics::control_messages_sent),
            sum_over_ranks(statistics, &RankStatistics::messages_sent));
  // Only owners copy: once what leaves them, and once what comes back.
  Index packed = 0;
  for (const WorkerStatistics& worker : statistics.ranks[0].workers) packed += worker.bytes_packed;
  EXPECT_EQ(packed, statistics.ranks[0].bytes_sent);
}

TEST(FourRanksMessages, ToOneNodeArePooledWhereTheyAreSmall) {
  const TestJob job{MPI_COMM_WORLD, {.ranks_per_node = 2, .waves = 1}};
  const Plan<Complex> plan{job.runtime, {16, 16, 16}, {.decomposition = Decomposition::slabs}};
  EXPECT_TRUE(SeparableField{plan.shape()}.is_transformed(job, plan, Arrays::library));
  // Each rank fetches once from the other node, and commits once to it.
  EXPECT_EQ(sum_over_ranks(plan.statistics(), &RankStatistics::messages_sent), 4 * 2);
}

/// Holds one tile of a function on another thread, until it is released.
struct Holdup {
  void enter() {
    // `test` lends the calling thread to the pool, and that one has to come back.
    if (is_testing || is_holding.exchange(true)) return std::this_thread::sleep_for(200us);
    for (int waited = 0; !is_released && waited < 20'000; ++waited) std::this_thread::sleep_for(1ms);
  }

  std::atomic<bool> is_testing{false};
  std::atomic<bool> is_holding{false};
  std::atomic<bool> is_released{false};
};

// A held tile keeps a fetch pending where it is an input, and a commit where it is an earlier use of the
// output.
TEST(TwoRanksMessages, KeepApartHoweverLongOneIsPending) {
  const TestJob job{MPI_COMM_WORLD,
                    {.workers = 2, .transport = "messages", .wave_buffers = 64, .waves = 128}};
  const PlanOptions options{.grain = grain::line};
  const Plan<Complex> plan{job.runtime, {16, 16, 16}, options};
  for (const bool holds_input : {true, false}) {
    auto input = Field<Complex>::input_of(plan);
    auto output = Field<Complex>::output_of(plan);
    auto other_input = Field<Complex>::input_of(plan);
    auto other_output = Field<Complex>::output_of(plan);
    const oracle::Grid grid = input.randomize(1);
    const oracle::Grid other_grid = other_input.randomize(2);
    Holdup holdup{.is_holding = world_rank() == 0};
    Graph graph{job.runtime};
    graph.apply(
        plan.input_domain(), [&](const Tile&, auto) { holdup.enter(); },
        writes(holds_input ? input.data() : output.data()));
    graph.forward(plan, input.data(), output.data());
    graph.prepare();
    sleep_until_all_arrive(MPI_COMM_WORLD);
    Future future = job.runtime.submit(graph);
    for (bool is_done = false; !holdup.is_holding && !is_done; std::this_thread::sleep_for(2ms)) {
      holdup.is_testing = true;
      is_done = future.test();
      holdup.is_testing = false;
    }
    EXPECT_TRUE(holdup.is_holding);

    // Together they take twice as many tags as there are.
    for (int call = 0; call < 128; ++call) plan.forward(other_input.data(), other_output.data());
    holdup.is_released = true;
    future.wait();
    EXPECT_TRUE(output.holds(oracle::transform(grid, plan.shape(), oracle::Sign::forward)));
    EXPECT_TRUE(other_output.holds(oracle::transform(other_grid, plan.shape(), oracle::Sign::forward)));
  }
}

TEST(TwoRanksMessages, AreConfirmedWhereOneCallWouldRunOutOfTags) {
  const TestJob job{MPI_COMM_WORLD, {.transport = "messages", .waves = 128}};
  const Plan<Complex> plan{job.runtime, {16, 16, 16}, {.grain = grain::line}};
  auto field = Field<Complex>::input_of(plan);
  const oracle::Grid grid = field.randomize(1);
  Graph graph{job.runtime};
  constexpr int round_trips = 70;
  for (int trip = 0; trip < round_trips; ++trip) {
    graph.forward(plan, field.data(), field.data());
    graph.backward(plan, field.data(), field.data());
  }
  const int synchronous_before = sends.synchronous;
  job.runtime.submit(graph).wait();
  EXPECT_GT(sends.synchronous, synchronous_before);
  EXPECT_LT(sends.highest_tag, 32767);
  EXPECT_TRUE(field.holds(grid, 2 * round_trips));
}

TEST(AnyRanksMessages, RespectTheThreadLevelAndTheHostsCommunicator) {
  const int standard_before = sends.standard;
  EXPECT_TRUE(
      is_right(TestJob{MPI_COMM_WORLD, {.workers = 2, .transport = "messages", .synchronous_sends = true}},
               {.shape = {16, 16, 16}, .options = {.grain = 4}}));
  EXPECT_EQ(sends.standard, standard_before);
  EXPECT_EQ(sends.synchronous > 0, world_size() > 1);
  EXPECT_EQ(sends.on_the_hosts_communicator, 0);
  int level = 0;
  MPI_Query_thread(&level);
  EXPECT_TRUE(level > MPI_THREAD_FUNNELED || sends.from_other_threads == 0);
}

TEST(AnyRanksLifetime, TheHostMayFreeItsCommunicator) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  TestJob job{copy, {.transport = "messages"}};
  MPI_Comm_free(&copy);
  job.communicator = MPI_COMM_WORLD;
  EXPECT_TRUE(is_right(job, {.shape = {8, 8, 8}}));
}

TEST(AnyRanksLifetime, ANullCommunicatorIsAnError) {
  EXPECT_TRUE(refuses(ErrorKind::argument, [] { const Runtime runtime{MPI_COMM_NULL}; }));
}

using FourRanksLifetime = RouteTest;
ON_EVERY_ROUTE(FourRanksLifetime);

TEST_P(FourRanksLifetime, NoDestructorWaitsForAnotherRank) {
  std::optional<Plan<Complex>> plan{std::in_place, Runtime{MPI_COMM_WORLD, routed()}, Index3{8, 8, 8}};
  auto field = plan->make_input();
  plan->forward(field, field);
  for (int turn = 0; turn < world_size(); ++turn) {
    if (turn == world_rank()) {
      plan.reset();
      field = {};
    }
    sleep_until_all_arrive(MPI_COMM_WORLD);
  }
}

// Checks that all ranks throw one error, which blames `culprit` among others perhaps, and returns its text.
std::string expect_common_error(ErrorKind kind, int culprit, const std::function<void()>& action) {
  const Error error = error_of(action).value_or(Error{ErrorKind::failure, "no error"});
  const std::string summary = error.what() + testing::PrintToString(error.ranks());
  for (const std::string& other : gather_texts(summary, MPI_COMM_WORLD)) EXPECT_EQ(other, summary);
  EXPECT_EQ(error.kind(), kind) << summary;
  EXPECT_EQ(std::count(error.ranks().begin(), error.ranks().end(), culprit), 1) << summary;
  EXPECT_NE(std::strstr(error.what(), "rank"), nullptr) << summary;
  return error.what();
}

using TwoRanksMistakes = RouteTest;
ON_EVERY_ROUTE(TwoRanksMistakes);

constexpr Index3 cube{8, 8, 8};

TEST_P(TwoRanksMistakes, InAPlan) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const bool errs = world_rank() == 1;
  const auto expect_refusal = [&](const Index3& shape, const PlanOptions& options) {
    return expect_common_error(ErrorKind::argument, 1, [&] {
      const Plan<double> plan{job.runtime, errs ? shape : cube, errs ? options : PlanOptions{}};
    });
  };
  EXPECT_NE(expect_refusal({8, 8, 9}, {}).find("8x8x9"), std::string::npos);
  expect_refusal({8, 0, 8}, {});
  expect_refusal(cube, {.input = block_of(cube, {2, 1, 1}, 1)});
  expect_refusal(cube, {.input_strides = {1, 1, 1}});
  expect_refusal(cube, {.real_axis = 1});
  expect_refusal(cube, {.norm = Norm::ortho});
  expect_refusal(cube, {.grain = 3});
  expect_refusal(cube, {.free_output = true});
  EXPECT_NE(expect_refusal(cube, {.tolerance = 1e-6}).find("tolerance"), std::string::npos);
  expect_common_error(ErrorKind::argument, 1, [&] {
    if (errs) {
      const Plan<float> plan{job.runtime, cube};
    } else {
      const Plan<double> plan{job.runtime, cube};
    }
  });
  EXPECT_TRUE(is_right(job, {.shape = cube}));
}

TEST_P(TwoRanksMistakes, InACall) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Plan<Complex> plan{job.runtime, cube};
  const bool errs = world_rank() == 1;
  const auto original = oracle::random_values<Complex>(2 * plan.buffer_size(), 1);
  auto data = original;
  Complex* const input = data.data();
  Complex* const output = input + plan.buffer_size();
  const Plan<Complex> other{job.runtime, {4, 8, 16}};
  for (const auto& call : std::vector<std::function<void()>>{
           [&] { (errs ? other : plan).forward(input, output); },
           [&] { plan.forward(input, errs ? nullptr : output); },
           [&] { plan.forward(input, errs ? input + 1 : output); },
           [&] { errs ? plan.backward(input, output) : plan.forward(input, output); },
           [&] { plan.forward(input, output, {.norm = errs ? Norm::ortho : Norm::none}); }}) {
    // After right calls, the next one's first data leaves before the ranks have agreed.
    auto spare = original;
    for (int right = 0; right < 3; ++right) {
      plan.forward(spare.data(), spare.data() + plan.buffer_size());
      plan.backward(spare.data(), spare.data() + plan.buffer_size());
      other.forward(spare.data(), spare.data() + plan.buffer_size());
    }
    expect_common_error(ErrorKind::argument, 1, call);
    EXPECT_TRUE(data == original);
  }
  EXPECT_TRUE(SeparableField{cube}.is_transformed(job, plan, input, output));
}

TEST(TwoRanksSettings, OneRanksMistakeIsEveryRanksError) {
  const auto start = [] { const Runtime runtime{MPI_COMM_WORLD}; };
  for (const auto& [name, value] : {std::pair{"POOLFFT_WORKERS", "many"},
                                    {"POOLFFT_TRANSPORT", "messages"},
                                    {"POOLFFT_TOLERANCE", "1e-6"},
                                    {"POOLFFT_TOLERANCE", "nan"},
                                    {"POOLFFT_POLICY", "static"}}) {
    std::optional<ScopedVariable> variable;
    if (world_rank() == 1) variable.emplace(name, value);
    expect_common_error(ErrorKind::setting, 1, start);
  }
  EXPECT_TRUE(is_right(TestJob{MPI_COMM_WORLD}, {.shape = cube}));
}

TEST(FourRanksMistakes, BoxesThatDoNotTileAreNamed) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Box slab = block_of(cube, {4, 1, 1}, world_rank());
  const auto plan_on = [&](const Box& box) {
    return [&runtime, box] { const Plan<Complex> plan{runtime, cube, {.input = box}}; };
  };

  const Box one_based{{slab.start[0] + 1, 1, 1}, slab.shape};
  EXPECT_NE(expect_common_error(ErrorKind::argument, 0, plan_on(one_based)).find("[1:3, 1:9, 1:9]"),
            std::string::npos);

  Box overlapping = slab;
  if (world_rank() == 1) overlapping.shape[0] += 1;
  EXPECT_NE(expect_common_error(ErrorKind::argument, 1, plan_on(overlapping)).find("[4:5, 0:8, 0:8]"),
            std::string::npos);
  EXPECT_EQ(error_of(plan_on(overlapping)).value().ranks(), (std::vector{1, 2}));

  Box gapped = slab;
  if (world_rank() == 1) gapped.shape[0] -= 1;
  EXPECT_TRUE(refuses(ErrorKind::argument, plan_on(gapped), "[3:4, 0:8, 0:8]"));

  // The sizes add up here, so counting points is not enough.
  Box shifted = slab;
  if (world_rank() == 1) shifted.start[0] += 1;
  EXPECT_TRUE(refuses(ErrorKind::argument, plan_on(shifted)));
}

// A plan whose arrays hold NaN whenever this rank is outside a call.
class PoisonedPlan {
 public:
  PoisonedPlan(const TestJob& job, const Index3& shape, const PlanOptions& options, Arrays arrays)
      : plan_(job.runtime, shape, options),
        mapped_(plan_.make_buffer()),
        own_(plan_.buffer_size()),
        buffer_(arrays == Arrays::library ? mapped_.data() : own_.data()) {
    const auto field = oracle::random_values<Complex>(shape.product(), 1);
    const auto spectrum = oracle::transform(oracle::exact(field), shape, oracle::Sign::forward);
    const auto position = [&](const Point& point) {
      return (point.index[0] * shape[1] + point.index[1]) * shape[2] + point.index[2];
    };
    for (const Point& point : plan_.input_points()) input_.push_back(field[position(point)]);
    for (const Point& point : plan_.output_points()) expected_.push_back(spectrum[position(point)]);
    poison();
  }

  /// The factor tells this call's data from that of the calls before it.
  [[nodiscard]] bool transforms_multiple(double factor) {
    const bool untouched = std::all_of(buffer_, buffer_ + plan_.buffer_size(),
                                       [](Complex value) { return std::isnan(value.real()); });
    std::transform(input_.begin(), input_.end(), buffer_, [&](Complex value) { return factor * value; });
    plan_.forward(buffer_, buffer_);
    const std::vector<Complex> result(buffer_, buffer_ + expected_.size());
    poison();
    return untouched && oracle::relative_error(result, oracle::scaled(expected_, factor)) <=
                            oracle::error_bound<Complex>(plan_.shape().product());
  }

 private:
  void poison() { std::fill_n(buffer_, plan_.buffer_size(), std::nan("")); }

  Plan<Complex> plan_;
  Buffer<Complex, Complex> mapped_;
  std::vector<Complex> own_;
  Complex* buffer_;
  std::vector<Complex> input_;
  oracle::Grid expected_;
};

using ThreeRanks = RouteTest;
ON_EVERY_ROUTE(ThreeRanks);

TEST_P(ThreeRanks, AThousandCallsBackToBack) {
  const TestJob job{MPI_COMM_WORLD, routed({.wave_buffers = 1, .synchronous_sends = true})};
  const Index3 shape{9, 12, 10};
  std::array plans{PoisonedPlan{job, {12, 8, 16}, {.grain = 16}, Arrays::library},
                   PoisonedPlan{job,
                                shape,
                                {.input = block_of(shape, {1, 1, 3}, world_rank()),
                                 .output = block_of(shape, {1, 3, 1}, 2 - world_rank()),
                                 .grain = 12},
                                Arrays::host}};
  Dice dice{static_cast<std::uint64_t>(world_rank())};
  std::vector<int> failed_calls;
  for (int call = 0; call < 1000; ++call) {
    if (dice.one_in(10)) usleep(dice.between(0, 1500));
    if (!plans[call % 2].transforms_multiple(1 << (call % 7))) failed_calls.push_back(call);
  }
  EXPECT_EQ(failed_calls, std::vector<int>{});
}

}  // namespace
}  // namespace poolfft
