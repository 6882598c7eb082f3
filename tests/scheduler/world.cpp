#include "world.hpp"

#include <deque>
#include <map>
#include <set>
#include <stdexcept>

#include "tasks/problem.hpp"

namespace poolfft::scheduler {
namespace {

/// One for every 8 bytes.
using Marks = std::vector<Index>;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

/// A box of a value in some memory.
struct Place {
  Marks* memory = nullptr;
  Index offset = 0;
  Box box;
  Index3 strides;
  Index element_bytes = 0;

  template <class Visit>
  void for_each(const Box& region, Visit visit) const {
    tasks::Tiling{box, {1, 1, 1}}.for_each_overlap(region, [&](Index, const Box& point) {
      const auto [z, y, x] = point.start;
      const Index first = offset + (z - box.start[0]) * strides[0] + (y - box.start[1]) * strides[1] +
                          (x - box.start[2]) * strides[2];
      if (std::ssize(*memory) * 8 < first + element_bytes) memory->resize((first + element_bytes) / 8, -1);
      for (Index byte = 0; byte < element_bytes; byte += 8)
        visit((*memory)[(first + byte) / 8], (z * 64 + y) * 64 + x);
    });
  }
};

class World;

struct Rank final : Transport {
  Rank(World& owner, int own_number, const Setup& setup, std::span<std::byte* const> parts,
       const Policy& policy)
      : world(owner),
        number(own_number),
        pool(setup.graph, setup.nodes, number, parts),
        waves(setup.wave_buffers,
              std::ranges::max(setup.graph.stages, {}, &tasks::Stage::wave_tasks).wave_tasks),
        speeds(setup.workers, setup.devices),
        worker_set(setup.workers - setup.devices, setup.devices),
        dispatcher(pool, waves, speeds, worker_set, policy),
        running(setup.workers),
        buffers(setup.wave_buffers) {}

  void send(int peer, const Message& message) override;
  void start(const Transfer& transfer) override;
  int new_tag(int peer) override { return 2 * ++tags + (number < peer ? 0 : 1); }

  World& world;
  int number;
  Pool pool;
  Waves waves;
  Speeds speeds;
  WorkerSet worker_set;
  Dispatcher dispatcher;
  std::optional<Call> call;
  bool has_started = false;
  int tags = 0;
  double pace = 1;
  std::vector<std::optional<Claim>> running;
  std::vector<Marks> buffers;
  std::map<int, Marks> arrays;
  std::vector<ReducedValues> totals{16};
};

class World {
 public:
  struct Letter {
    int from;
    int to;
    Message message;
  };
  struct Posted {
    int rank;
    Transfer transfer;
    bool is_done = false;
  };

  World(const Setup& setup, Record& record)
      : setup_(setup),
        graph_(setup.graph),
        record_(record),
        random_(setup.seed),
        policy_(make_policy(setup.policy)) {
    for (int rank = 0; rank < graph_.ranks(); ++rank)
      pool_memory_.emplace_back(Pool::bytes_for(graph_, rank) / 8);
    for (int rank = 0; rank < graph_.ranks(); ++rank) {
      std::vector<std::byte*> parts;
      for (int member = 0; member < graph_.ranks(); ++member) {
        if (setup.nodes[member] == setup.nodes[rank])
          parts.push_back(reinterpret_cast<std::byte*>(pool_memory_[member].data()));
      }
      ranks_.emplace_back(*this, rank, setup, parts, *policy_).pace = random_.below(3) == 0 ? 30 : 1;
    }
    for (const tasks::Stage& stage : graph_.stages) {
      for (const int value : stage.sources) {
        if (!graph_.has_joins(value))
          for (const tasks::Piece& piece : graph_.values[value].pieces)
            write(place_of(value, piece), value, piece.box);
      }
    }
  }

  void run() {
    for (int step = 0; !std::ranges::all_of(ranks_, has_left); ++step) {
      require(step < 3'000'000, "the call does not end");
      time_ += 1e-6;
      Rank& rank = ranks_[random_.below(std::ssize(ranks_))];
      const Index choice = random_.below(4);
      if (choice == 0) deliver();
      if (choice == 1) move_data();
      if (choice == 2 && !has_left(rank)) advance(rank);
      if (choice == 3 && rank.has_started && !has_left(rank))
        work(rank, static_cast<int>(random_.below(setup_.workers)));
    }
    require(letters.empty() && posted.empty(), "something is left in flight");
    Index tasks = 0;
    for (const tasks::Stage& stage : graph_.stages) {
      Index own_tasks = 0;
      for (int rank = 0; rank < graph_.ranks(); ++rank) own_tasks += stage.tasks(rank).size();
      for (const Rank& rank : ranks_)
        require(stage.reduced_values == 0 || rank.totals[stage.node][0] == static_cast<double>(own_tasks),
                "a reduction is wrong");
      tasks += own_tasks;
    }
    require(std::ssize(committed_) == tasks, "a task did not run");
    const int result = graph_.stages.back().destination();
    for (const tasks::Piece& piece : graph_.values[result].pieces)
      check(place_of(result, piece), result, piece.box);
  }

  std::vector<Letter> letters;
  std::vector<Posted> posted;

 private:
  static bool has_left(const Rank& rank) { return rank.call && rank.call->has_ended(); }

  /// All that the call finds in its arrays counts as one value.
  [[nodiscard]] Index mark_of(int value, Index point) const {
    const bool is_written = std::ranges::any_of(
        graph_.stages, [&](const tasks::Stage& stage) { return tasks::contains(stage.destinations, value); });
    return (is_written ? Index{value} << 20 : 0) + point;
  }
  void write(const Place& place, int value, const Box& region) const {
    place.for_each(region, [first = mark_of(value, 0)](Index& mark, Index point) { mark = first + point; });
  }
  void check(const Place& place, int value, const Box& region) const {
    place.for_each(region, [first = mark_of(value, 0)](Index& mark, Index point) {
      require(mark == first + point, "memory does not hold the value that is expected there");
    });
  }

  Place place_of(int value, const tasks::Piece& piece) {
    const auto storage = static_cast<int>(piece.storage);
    return {&ranks_[piece.rank].arrays[storage < graph_.arguments ? setup_.arrays[storage] : 100 + storage],
            0, piece.box, piece.strides, graph_.values[value].element_bytes};
  }
  [[nodiscard]] int value_of(const Transfer& transfer) const {
    const tasks::Stage& stage = graph_.stages[transfer.portion.stage];
    return transfer.is_fetch() ? stage.source() : stage.destination();
  }
  Place place_of(Rank& rank, const Transfer& transfer) {
    const int value = value_of(transfer);
    if (!transfer.uses_buffer()) return place_of(value, graph_.values[value].pieces[transfer.portion.piece]);
    const Index bytes = graph_.values[value].element_bytes;
    const Box& box = transfer.portion.box;
    require(transfer.offset + box.size() * bytes <= tasks::wave_slot_bytes(graph_),
            "a wave outgrows its buffer");
    return {&rank.buffers[transfer.slot], transfer.offset, box,
            tasks::dense_strides_in(tasks::row_major, box.shape, bytes), bytes};
  }

  void deliver() {
    if (letters.empty()) return;
    const auto letter = letters.begin() + random_.below(std::ssize(letters));
    Rank& to = ranks_[letter->to];
    if (!to.call) return;
    require(!has_left(to), "a message is for a rank that has left");
    const Letter taken = *letter;
    letters.erase(letter);
    to.call->on_message(taken.from, taken.message, time_);
  }

  /// A transfer moves only once both ends are posted, and each end hears of it later.
  void move_data() {
    if (posted.empty()) return;
    const auto own = posted.begin() + random_.below(std::ssize(posted));
    if (own->is_done) {
      const Posted done = *own;
      posted.erase(own);
      return ranks_[done.rank].call->on_transfer_done(done.transfer);
    }
    const auto other = std::ranges::find_if(posted, [&](const Posted& candidate) {
      return candidate.rank == own->transfer.peer && candidate.transfer.peer == own->rank &&
             candidate.transfer.portion.tag == own->transfer.portion.tag;
    });
    if (other == posted.end() || !own->transfer.is_send()) return;
    check(place_of(ranks_[own->rank], own->transfer), value_of(own->transfer), own->transfer.portion.box);
    write(place_of(ranks_[other->rank], other->transfer), value_of(own->transfer), own->transfer.portion.box);
    own->is_done = other->is_done = true;
  }

  void advance(Rank& rank) {
    if (!rank.call) {
      if (random_.below(8) == 0)
        rank.call.emplace(rank.number, graph_.ranks(), rank, Timeouts{}, time_).join({});
      return;
    }
    if (!rank.has_started && rank.call->verdict() != nullptr) {
      rank.has_started = true;
      for (int worker = rank.worker_set.cores(); worker < setup_.workers; ++worker) {
        for (int stage = 0; stage < rank.pool.stages(); ++stage)
          rank.dispatcher.set_form(worker, stage, !graph_.stages[stage].calls_function());
      }
      rank.dispatcher.reset({});
      rank.call->start(rank.dispatcher, rank.totals, time_);
    }
    rank.call->advance(time_);
  }

  template <class Action>
  void for_each_place(Rank& rank, const Claim& claim, bool is_source, Action action) {
    const tasks::Stage& stage = graph_.stages[claim.run.stage];
    const Box region = is_source ? rank.pool.region(claim.run) : stage.written(rank.pool.region(claim.run));
    for (const int value : is_source ? stage.sources : stage.destinations) {
      for (const tasks::Piece& piece : rank.pool.pieces(value))
        (this->*action)(place_of(value, piece), value, region);
      if (claim.slot == Claim::no_wave) continue;
      const Wave& wave = rank.waves[claim.slot];
      for (const Transfer& transfer : is_source ? wave.fetches : wave.commits)
        (this->*action)(place_of(rank, transfer), value, region);
    }
  }

  void work(Rank& rank, int worker) {
    std::optional<Claim>& claim = rank.running[worker];
    if (!claim) {
      claim = rank.dispatcher.claim(worker);
      if (claim) for_each_place(rank, *claim, true, &World::check);
      return;
    }
    if (random_.fraction() * rank.pace > 1) return;
    const bool fails = random_.fraction() < setup_.failure_rate;
    rank.worker_set.record(worker, fails);
    if (fails && random_.below(8) == 0) rank.worker_set.retire(worker);
    fails ? rank.dispatcher.retry(worker, *claim) : commit(rank, worker, *claim);
    claim.reset();
  }

  void commit(Rank& rank, int worker, const Claim& claim) {
    const TaskRun& run = claim.run;
    const tasks::Stage& stage = graph_.stages[run.stage];
    require(!stage.stays_home || run.home == rank.number, "a task has left the rank that it must stay on");
    for_each_place(rank, claim, true, &World::check);
    for_each_place(rank, claim, false, &World::write);
    for (Index task = run.first; task < run.first + run.count; ++task)
      require(committed_.emplace(run.stage, run.home, task).second, "a task has committed twice");
    if (stage.reduced_values > 0) rank.pool.queue(run.stage, run.home).partials[run.first] = 1;
    record_.moved_between_nodes += rank.pool.is_member(run.home) ? 0 : run.count;
    record_.longest_claim = std::max(record_.longest_claim, run.count);
    rank.dispatcher.finish(
        worker, claim,
        rank.pace * (rank.worker_set.is_device(worker) ? 1e-9 : 1e-8) * stage.cost(rank.pool.region(run)));
  }

  const Setup& setup_;
  const tasks::Graph& graph_;
  Record& record_;
  Random random_;
  std::unique_ptr<Policy> policy_;
  std::vector<std::vector<Index>> pool_memory_;
  std::deque<Rank> ranks_;
  std::set<std::tuple<int, int, Index>> committed_;
  double time_ = 0;
};

void Rank::send(int peer, const Message& message) { world.letters.push_back({number, peer, message}); }
void Rank::start(const Transfer& transfer) { world.posted.push_back({number, transfer}); }

}  // namespace

testing::AssertionResult runs_to_its_end(const Setup& setup, Record& record) {
  try {
    World{setup, record}.run();
  } catch (const std::runtime_error& error) {
    return testing::AssertionFailure()
           << "seed " << setup.seed << ", " << setup.policy << ": " << error.what();
  }
  return testing::AssertionSuccess();
}

}  // namespace poolfft::scheduler
