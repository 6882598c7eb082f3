#include "world.hpp"

#include <deque>
#include <map>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include "tasks/problem.hpp"

namespace poolfft::scheduler {
namespace {

/// One for every 8 bytes that have been touched.
using Marks = std::unordered_map<Index, Index>;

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
      for (Index byte = 0; byte < element_bytes; byte += 8)
        visit((*memory)[first + byte], 1 + (z * 64 + y) * 64 + x);
    });
  }
};

class World;

struct Rank final : Transport {
  Rank(World& owner, int own_number, const Setup& setup, std::span<std::byte* const> parts,
       const Policy& policy, const std::optional<ShortCallPlan>& plan)
      : world(owner),
        number(own_number),
        routes(setup.nodes, number),
        pool(setup.graph, setup.nodes, number, parts),
        speeds(setup.workers, setup.devices),
        worker_set(setup.workers - setup.devices, setup.devices),
        dispatcher(pool, Exchange::most_waves(setup.wave_buffers, plan), speeds, worker_set, policy),
        exchange(dispatcher, setup.wave_buffers, plan),
        running(setup.workers) {}

  void send(int peer, const Message& message) override;
  void start(const Transfer& transfer) override;
  bool start_in_array(const Transfer& transfer, const tasks::WaveSide& side,
                      const tasks::Portion& portion) override;
  int new_tag(int peer) override { return planned_tags + 2 * ++tags + (number < peer ? 0 : 1); }

  World& world;
  int number;
  AgreementRoutes routes;
  Pool pool;
  Speeds speeds;
  WorkerSet worker_set;
  Dispatcher dispatcher;
  Exchange exchange;
  std::optional<Call> call;
  bool has_opened = false;
  bool has_started = false;
  bool offers_arrays = false;
  int tags = 0;
  double pace = 1;
  std::vector<std::optional<Claim>> running;
  Marks messages;
  std::map<int, Marks> arrays;
  std::set<std::tuple<int, int, Index>> committed;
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
    /// Where it has no room in the memory of the exchange.
    std::optional<std::pair<tasks::WaveSide, tasks::Portion>> in_array;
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
      Rank& added = ranks_.emplace_back(
          *this, rank, setup, parts, *policy_,
          setup.may_be_planned
              ? ShortCallPlan::of(graph_, setup.nodes, rank, setup.workers, setup.wave_buffers)
              : std::nullopt);
      added.pace = random_.below(3) == 0 ? 30 : 1;
      // As after earlier calls.
      if (random_.below(2) == 0) {
        for (int worker = 0; worker < setup.workers; ++worker)
          added.speeds.record_task(worker, 1, 1e-8 * added.pace);
        added.speeds.record_other_rank(1e-8 / setup.workers);
      }
      added.offers_arrays = random_.below(2) == 0;
    }
    for (const tasks::Stage& stage : graph_.stages) {
      for (const int value : stage.sources) {
        if (!graph_.has_joins(value))
          for (const tasks::Piece& piece : graph_.values[value].pieces)
            write(place_of(value, piece), value, piece.box);
      }
    }
    record.copied_points.resize(std::max<std::size_t>(record.copied_points.size(), setup.workers));
  }

  void run() {
    for (int step = 0; !std::ranges::all_of(ranks_, has_left); ++step) {
      require(step < 1'000'000 * graph_.ranks(), "the call does not end");
      time_ += 1e-6;
      Rank& rank = ranks_[random_.below(std::ssize(ranks_))];
      const Index choice = random_.below(4);
      if (choice == 0) deliver();
      if (choice == 1) move_data();
      if (choice == 2 && !has_left(rank)) advance(rank);
      if (choice == 3 && (rank.has_started || rank.has_opened) && !has_left(rank))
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
    std::set<std::tuple<int, int, Index>> committed;
    for (Rank& rank : ranks_) {
      committed.merge(rank.committed);
      require(rank.committed.empty(), "a task has committed on two ranks");
    }
    require(std::ssize(committed) == tasks, "a task did not run");
    record_.planned_calls += ranks_[0].exchange.is_planned() ? 1 : 0;
    record_.opened_calls += ranks_[0].call->have_all_opened() ? 1 : 0;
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
  Place place_in_array(const tasks::WaveSide& side, const tasks::Portion& portion) {
    return place_of(side.value(graph_), graph_.values[side.value(graph_)].pieces[portion.piece]);
  }
  Place place_in_message(Marks& memory, const tasks::WaveSide& side, const tasks::Portion& portion) const {
    const Index bytes = graph_.values[side.value(graph_)].element_bytes;
    return {&memory, portion.offset, portion.box,
            tasks::dense_strides_in(graph_.stages[side.run.stage].memory_order, portion.box.shape, bytes),
            bytes};
  }

  /// Packs or unpacks.
  void copy(Marks& memory, const tasks::WaveSide& side, const tasks::Portion& portion, const Box& box) {
    const Place array = place_in_array(side, portion);
    const Place message = place_in_message(memory, side, portion);
    check(side.is_fetch ? array : message, side.value(graph_), box);
    write(side.is_fetch ? message : array, side.value(graph_), box);
  }

  void deliver() {
    if (letters.empty()) return;
    const auto letter = letters.begin() + random_.below(std::ssize(letters));
    Rank& to = ranks_[letter->to];
    if (!to.call) return;
    require(!has_left(to), "a message is for a rank that has left");
    const Letter taken = *letter;
    letters.erase(letter);
    record_.control_messages += setup_.nodes[taken.from] != setup_.nodes[taken.to] ? 1 : 0;
    to.call->on_message(taken.from, taken.message, time_);
  }

  void carry(const Posted& from, const Posted& to) {
    require(from.transfer.is_opening == to.transfer.is_opening, "an opening has met another message");
    // Ranks that have not opened drop the others' data.
    if (from.transfer.slot == Transfer::no_slot || to.transfer.slot == Transfer::no_slot) return;
    require(from.transfer.bytes == to.transfer.bytes, "the two ends of a message differ in size");
    for (const Posted* end : {&from, &to}) {
      require(
          end->in_array || end->transfer.offset + end->transfer.bytes <= ranks_[end->rank].exchange.bytes(),
          "a message lies outside the memory of the exchange");
    }
    ++record_.data_messages;
    const auto copy_array = [&](const Posted& end, Marks& wire) {
      const auto& [side, portion] = *end.in_array;
      copy(wire, side, {portion.piece, portion.box}, portion.box);
    };
    Marks wire;
    if (from.in_array) copy_array(from, wire);
    for (Index byte = 0; byte < from.transfer.bytes; byte += 8) {
      if (!from.in_array) wire[byte] = ranks_[from.rank].messages[from.transfer.offset + byte];
      if (!to.in_array) ranks_[to.rank].messages[to.transfer.offset + byte] = wire[byte];
    }
    if (to.in_array) copy_array(to, wire);
  }

  /// A transfer moves only once both ends are posted, and each end hears of it later.
  void move_data() {
    if (posted.empty()) return;
    const auto own = posted.begin() + random_.below(std::ssize(posted));
    if (own->is_done) {
      const Posted done = std::exchange(*own, posted.back());
      posted.pop_back();
      require(!has_left(ranks_[done.rank]), "a transfer has outlasted its rank's call");
      return ranks_[done.rank].call->on_transfer_done(done.transfer,
                                                      &ranks_[done.transfer.peer].call->own_vote());
    }
    if (!own->transfer.is_send()) return;
    const auto other = std::ranges::find_if(posted, [&](const Posted& candidate) {
      return candidate.rank == own->transfer.peer && candidate.transfer.peer == own->rank &&
             candidate.transfer.tag == own->transfer.tag && !candidate.transfer.is_send() &&
             !candidate.is_done;
    });
    if (other == posted.end()) return;
    carry(*own, *other);
    own->is_done = other->is_done = true;
  }

  void bind(Rank& rank) const {
    for (int worker = rank.worker_set.cores(); worker < setup_.workers; ++worker) {
      for (int stage = 0; stage < rank.pool.stages(); ++stage)
        rank.dispatcher.set_form(worker, stage, !graph_.stages[stage].calls_function());
    }
    rank.dispatcher.reset({});
  }

  void join(Rank& rank) {
    ++joined_;
    rank.call.emplace(rank.routes, rank, 0, Timeouts{}, time_);
    Vote vote;
    if (setup_.failure_rate > 0) vote.traits |= Vote::may_fail;
    rank.has_opened = favours_opening(vote, rank.exchange) && random_.fraction() < setup_.opening_rate;
    if (!rank.has_opened) return rank.call->join(vote, time_);
    bind(rank);
    rank.call->open(vote, rank.exchange);
  }

  void obey_verdict(Rank& rank) {
    if (rank.call->have_all_opened()) {
      rank.call->go_on(rank.totals, time_);
    } else {
      if (!rank.call->can_drop_openings()) return;
      if (rank.has_opened) {
        ++record_.dropped_openings;
        for (int worker = 0; worker < setup_.workers; ++worker) {
          while (rank.running[worker]) work(rank, worker);
        }
        rank.committed.clear();
        std::ranges::fill(pool_memory_[rank.number], 0);
      }
      bind(rank);
      rank.call->start(rank.exchange, rank.totals, time_);
    }
    rank.has_started = true;
  }

  void advance(Rank& rank) {
    if (!rank.call) return random_.below(8) == 0 ? join(rank) : void();
    if (!rank.has_started && rank.call->verdict() != nullptr) obey_verdict(rank);
    rank.call->advance(time_);
  }

  template <class Action>
  void for_each_place(Rank& rank, const Claim& claim, bool is_source, Action action) {
    const tasks::Stage& stage = graph_.stages[claim.run.stage];
    const Box region = is_source ? rank.pool.region(claim.run) : stage.written(rank.pool.region(claim.run));
    for (const int value : is_source ? stage.sources : stage.destinations) {
      for (const tasks::Piece& piece : rank.pool.pieces(value, claim.run.home, region)) {
        require(is_source || joined_ == graph_.ranks() || static_cast<int>(piece.storage) >= graph_.arguments,
                "the caller's array changes before all ranks have joined");
        (this->*action)(place_of(value, piece), value, region);
      }
      if (claim.slot == Claim::no_wave) continue;
      const Wave& wave = rank.dispatcher.waves()[claim.slot];
      for (const tasks::Portion& portion : (is_source ? wave.fetches : wave.commits).portions)
        (this->*action)(place_in_message(rank.messages, {claim.run, rank.number, is_source}, portion), value,
                        region);
    }
  }

  void finish_copy(Rank& rank, int worker, const Claim& claim) {
    const auto& [side, portion, box, unfinished] = *claim.copy;
    require(side.is_fetch || joined_ == graph_.ranks() ||
                static_cast<int>(graph_.values[side.value(graph_)].pieces[portion->piece].storage) >=
                    graph_.arguments,
            "the caller's array changes before all ranks have joined");
    // An empty opening leaves anything in a work array, and the call then starts again.
    const bool is_void = !side.is_fetch && !rank.has_started && !ranks_[side.runner].has_opened;
    is_void ? write(place_in_array(side, *portion), 0, box) : copy(rank.messages, side, *portion, box);
    record_.copied_points[worker] += box.size();
    record_.pooled_copies +=
        graph_.values[side.value(graph_)].pieces[portion->piece].rank != rank.number ? 1 : 0;
    rank.dispatcher.finish(worker, claim, 1e-6);
  }

  void work(Rank& rank, int worker) {
    std::optional<Claim>& claim = rank.running[worker];
    if (!claim) {
      claim = rank.dispatcher.claim(worker);
      if (claim && claim->copy == nullptr) for_each_place(rank, *claim, true, &World::check);
      return;
    }
    if (random_.fraction() * rank.pace > 1) return;
    if (claim->copy != nullptr) return finish_copy(rank, worker, *std::exchange(claim, std::nullopt));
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
      require(rank.committed.emplace(run.stage, run.home, task).second, "a task has committed twice");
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
  int joined_ = 0;
  double time_ = 0;
};

void Rank::send(int peer, const Message& message) { world.letters.push_back({number, peer, message}); }
void Rank::start(const Transfer& transfer) { world.posted.push_back({number, transfer, std::nullopt}); }
bool Rank::start_in_array(const Transfer& transfer, const tasks::WaveSide& side,
                          const tasks::Portion& portion) {
  const tasks::Graph& graph = pool.graph();
  const bool is_own = graph.values[side.value(graph)].pieces[portion.piece].rank == number;
  if (offers_arrays && is_own) world.posted.push_back({number, transfer, std::pair{side, portion}});
  return offers_arrays && is_own;
}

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
