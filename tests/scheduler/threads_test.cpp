// The scheduler under real threads. Tasks touch plain memory, so the thread sanitizer reports any two that
// the pool, the joins and the waves do not put in order.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "scheduler/protocol/call.hpp"
#include "support/problems.hpp"

namespace poolfft::scheduler {
namespace {

constexpr Index3 shape{6, 8, 10};
constexpr int workers = 3;

/// Only each rank's worker 0 comes here, so its lock orders nothing between the other workers.
class Network {
 public:
  struct Inbox {
    std::vector<std::pair<int, Message>> messages;
    std::vector<Transfer> finished;
  };

  void send(int from, int to, const Message& message) {
    const std::lock_guard lock{mutex_};
    inboxes_[to].messages.emplace_back(from, message);
  }

  /// A transfer ends once both sides have started it.
  void start(int rank, const Transfer& transfer) {
    const std::lock_guard lock{mutex_};
    const std::array key = transfer.is_send() ? std::array{rank, transfer.peer, transfer.tag}
                                              : std::array{transfer.peer, rank, transfer.tag};
    if (const auto other = started_.extract(key)) {
      inboxes_[rank].finished.push_back(transfer);
      inboxes_[transfer.peer].finished.push_back(other.mapped());
    } else {
      started_[key] = transfer;
    }
  }

  Inbox collect(int rank) {
    const std::lock_guard lock{mutex_};
    return std::exchange(inboxes_[rank], {});
  }

 private:
  std::mutex mutex_;
  std::map<int, Inbox> inboxes_;
  std::map<std::array<int, 3>, Transfer> started_;
};

struct ThreadedJob {
  tasks::Graph graph;
  tasks::NodeMap nodes;
  std::unique_ptr<Policy> policy;
  int devices = 0;
  double failure_rate = 0;
  std::uint64_t seed = 0;
  Network network{};
  /// For each point, the axes along which it has been transformed, in order.
  std::vector<std::string> points = std::vector<std::string>(shape.product());
};

class ThreadedRank final : Transport {
 public:
  ThreadedRank(ThreadedJob& job, int number, std::span<std::byte* const> parts)
      : job_(job), number_(number), pool_(job.graph, job.nodes, number, parts) {
    for (int stage = 0; stage < pool_.stages() && job.devices > 0; ++stage)
      dispatcher_.set_form(workers - 1, stage, true);
    dispatcher_.reset({});
  }

  /// As worker 0, which also talks to the other ranks.
  void run() {
    std::vector<std::jthread> others;
    for (int worker = 1; worker < workers; ++worker) {
      others.emplace_back([this, worker](const std::stop_token& stop) {
        while (!stop.stop_requested()) work(worker);
      });
    }
    double time = 0;
    const AgreementRoutes routes{job_.nodes, number_};
    Call call{routes, *this, 0, Timeouts{}, time};
    call.join({}, time);
    for (bool has_started = false; !call.has_ended(); time += 1e-6) {
      const Network::Inbox inbox = job_.network.collect(number_);
      for (const auto& [peer, message] : inbox.messages) call.on_message(peer, message, time);
      for (const Transfer& transfer : inbox.finished) call.on_transfer_done(transfer);
      if (call.verdict() != nullptr && !std::exchange(has_started, true)) call.start(exchange_, {}, time);
      call.advance(time);
      work(0);
    }
  }

  [[nodiscard]] Index tasks_of(int worker) const { return workers_[worker].tasks; }

 private:
  void send(int peer, const Message& message) override { job_.network.send(number_, peer, message); }
  void start(const Transfer& transfer) override { job_.network.start(number_, transfer); }
  bool start_in_array(const Transfer& /*transfer*/, const tasks::WaveSide& /*side*/,
                      const tasks::Portion& /*portion*/) override {
    return false;
  }
  int new_tag(int peer) override { return planned_tags + 2 * ++tags_ + (number_ < peer ? 0 : 1); }

  void work(int worker) {
    const std::optional<Claim> claim = dispatcher_.claim(worker);
    // With a task in hand, so that tasks overlap on one core too.
    std::this_thread::yield();
    if (!claim) return;
    if (claim->copy != nullptr) return void(dispatcher_.finish(worker, *claim, 1e-6));
    Worker& own = workers_[worker];
    const bool fails = own.random.fraction() < job_.failure_rate;
    worker_set_.record(worker, fails);
    if (fails) return dispatcher_.retry(worker, *claim);

    const tasks::Stage& stage = job_.graph.stages[claim->run.stage];
    const Box region = pool_.region(claim->run);
    tasks::Tiling{{.shape = shape}, {1, 1, 1}}.for_each_overlap(region, [&](Index, const Box& point) {
      const auto [z, y, x] = point.start;
      job_.points[(z * shape[1] + y) * shape[2] + x] += stage.name();
    });
    own.tasks += claim->run.count;
    dispatcher_.finish(worker, *claim, 1e-9 * stage.cost(region) * (1 + own.random.fraction()));
  }

  struct Worker {
    Random random;
    Index tasks = 0;
  };

  [[nodiscard]] std::vector<Worker> seeded_workers() const {
    std::vector<Worker> all(workers);
    for (int worker = 0; worker < workers; ++worker)
      all[worker].random = Random{job_.seed}.split(number_).split(worker);
    return all;
  }

  ThreadedJob& job_;
  int number_;
  Pool pool_;
  // Messages are planned where all waves have room.
  int wave_buffers_ = job_.seed % 3 == 0 ? 32 : 2;
  std::optional<ShortCallPlan> plan_ =
      ShortCallPlan::of(job_.graph, job_.nodes, number_, workers, wave_buffers_);
  Speeds speeds_{workers, job_.devices};
  WorkerSet worker_set_{workers - job_.devices, job_.devices};
  Dispatcher dispatcher_{pool_, Exchange::most_waves(wave_buffers_, plan_), speeds_, worker_set_,
                         *job_.policy};
  Exchange exchange_{dispatcher_, wave_buffers_, plan_};
  std::vector<Worker> workers_ = seeded_workers();
  int tags_ = 0;
};

tasks::Graph graph_for(const tasks::NodeMap& nodes, bool is_fused) {
  tasks::Graph graph = tasks::build_graph(
      tasks::fourier_problem(shape, false, {static_cast<int>(nodes.size())}), {},
      {1, is_fused ? tasks::FusionMode::always : tasks::FusionMode::never, workers, nodes.back() > 0});
  // A grid this small would be one wave.
  for (tasks::Stage& stage : graph.stages) stage.wave_tasks = 4;
  return graph;
}

/// Gives the number of tasks that others than the calling threads ran.
Index run_on_threads(ThreadedJob& job) {
  std::vector<std::vector<Index>> memory(job.nodes.size());
  std::map<int, std::vector<std::byte*>> parts_of_node;
  for (int rank = 0; rank < job.graph.ranks(); ++rank) {
    memory[rank].resize(Pool::bytes_for(job.graph, rank) / sizeof(Index));
    parts_of_node[job.nodes[rank]].push_back(reinterpret_cast<std::byte*>(memory[rank].data()));
  }
  std::deque<ThreadedRank> ranks;
  for (int rank = 0; rank < job.graph.ranks(); ++rank)
    ranks.emplace_back(job, rank, parts_of_node[job.nodes[rank]]);
  {
    std::deque<std::jthread> callers;
    for (ThreadedRank& rank : ranks) callers.emplace_back(&ThreadedRank::run, &rank);
  }
  Index tasks = 0;
  for (const ThreadedRank& rank : ranks) {
    for (int worker = 1; worker < workers; ++worker) tasks += rank.tasks_of(worker);
  }
  return tasks;
}

void expect_each_axis_once_and_in_order(const tasks::NodeMap& nodes) {
  Index tasks_of_other_threads = 0;
  for (const std::string& policy : policy_names()) {
    for (unsigned seed = 0; seed < 8; ++seed) {
      const bool is_fused = (seed & 1U) != 0;
      const int devices = (seed & 2U) != 0 ? 1 : 0;
      const double failure_rate = (seed & 4U) != 0 ? 0.2 : 0;
      ThreadedJob job{graph_for(nodes, is_fused), nodes, make_policy(policy), devices, failure_rate, seed};
      tasks_of_other_threads += run_on_threads(job);
      EXPECT_EQ(std::ranges::count(job.points, "ZYX"), shape.product()) << policy << ", seed " << seed;
    }
  }
  EXPECT_GT(tasks_of_other_threads, 0);
}

TEST(Threads, ShareTheTasksOfOneRank) { expect_each_axis_once_and_in_order({0}); }
TEST(Threads, ShareThePoolOfANode) { expect_each_axis_once_and_in_order({0, 0}); }
TEST(Threads, ShareWavesBetweenNodes) { expect_each_axis_once_and_in_order({0, 0, 1}); }

}  // namespace
}  // namespace poolfft::scheduler
