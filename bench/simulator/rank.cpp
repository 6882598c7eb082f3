// A rank's calling thread, from joining to leaving. Its tasks are in rank_tasks.cpp.
#include "bench/simulator/rank.hpp"

namespace poolfft::simulator {
namespace {

/// The call's number and the message's kind.
constexpr Index envelope_bytes = 16;

/// Each injector checks each of its faults against all ranks, so only the first gets other ranks' faults.
std::vector<runtime::Fault> faults_of(const Setup& setup, int rank) {
  const int node = setup.cluster.nodes()[rank];
  std::vector<runtime::Fault> faults;
  std::ranges::copy_if(setup.faults, std::back_inserter(faults), [&](const runtime::Fault& fault) {
    return rank == 0 || fault.kind == runtime::Fault::Kind::link ||
           (fault.rank.value_or(rank) == rank && fault.node.value_or(node) == node);
  });
  return faults;
}

runtime::Injector::Site site_of(const Cluster& cluster, int rank) {
  return {rank, cluster.nodes(), cluster.cores(), std::vector<std::string>(cluster.gpus(), "cuda"), false,
          true};
}

std::optional<scheduler::ShortCallPlan> plan_of(const Setup& setup, int rank) {
  if (!setup.is_short) return std::nullopt;
  return scheduler::ShortCallPlan::of(setup.graph, setup.cluster.pools(), rank, setup.cluster.cores(),
                                      setup.wave_buffers);
}

}  // namespace

Rank::Rank(const Setup& setup, World& world, SimulatedClock& clock, int number,
           std::span<std::byte* const> parts)
    : setup_(setup),
      world_(world),
      clock_(clock),
      number_(number),
      trace_(setup.trace_file, number, setup.cluster.worker_kinds(), 0, clock),
      injector_(faults_of(setup, number), site_of(setup.cluster, number), trace_),
      worker_set_(setup.cluster.cores(), setup.cluster.gpus()),
      speeds_(worker_set_.workers(), setup.cluster.gpus()),
      routes_(setup.cluster.pools(), number),
      pool_(setup.graph, setup.cluster.pools(), number, parts),
      dispatcher_(pool_, setup.is_short ? tasks::most_short_call_waves : setup.wave_buffers, speeds_,
                  worker_set_, setup.policy),
      exchange_(dispatcher_, setup.wave_buffers, plan_of(setup, number)),
      tasks_(worker_set_.workers()) {
  if (!setup.cluster.cores_compute()) worker_set_.retire(0);
  if (setup.cluster.has_arrays_on_gpus()) gpu_.emplace(setup.cluster);
  for (int worker = worker_set_.cores(); worker < worker_set_.workers(); ++worker) {
    for (int stage = 0; stage < pool_.stages(); ++stage)
      dispatcher_.set_form(worker, stage, setup.graph.stages[stage].action == tasks::Action::transform);
  }
}

void Rank::join(double time, bool keeps_timeline) {
  const std::size_t columns = setup_.columns.names.size();
  statistics_ = {.node = setup_.cluster.nodes()[number_], .tasks_moved = std::vector<Index>(columns)};
  lanes_.clear();
  for (const std::string& kind : setup_.cluster.worker_kinds()) {
    if (keeps_timeline) lanes_.push_back({number_, static_cast<int>(lanes_.size())});
    statistics_.workers.push_back(
        {.tasks = std::vector<Index>(columns), .device = kind, .seconds = std::vector<double>(columns)});
  }
  joined_at_ = caller_time_ = time;
  started_at_ = left_at_ = std::nullopt;
  faults_before_ = injector_.fired();
  injector_.begin_call();
  scheduler::Transport& transport = *this;
  call_.emplace(routes_, transport, 0, scheduler::Timeouts{}, time);
  scheduler::Vote vote;
  scheduler::add_speeds(vote, speeds_, number_);
  if (injector_.may_break() || setup_.cluster.gpus() > 0 || gpu_) vote.traits |= scheduler::Vote::may_fail;
  has_verdict_ = false;
  tags_ = 0;
  dispatcher_.reset({.caller_is_alone = gpu_.has_value()});
  speeds_.age();
  if (opens_) started_at_ = time;
  opens_ ? call_->open(vote, exchange_) : call_->join(vote, time);
  set_alarm(time);
}

double Rank::leave(Finding& finding) {
  if (!left_at_) throw Error{ErrorKind::failure, "simulated rank " + std::to_string(number_) + " is stuck"};
  if (trace_.is_on()) {
    trace_.add_call(injector_.calls(), joined_at_, *left_at_);
    trace_.flush();
  }
  if (const std::optional<Error> failure = call_->failure()) throw Error{*failure};
  statistics_.seconds = *left_at_ - *started_at_;
  statistics_.faults_fired = injector_.fired() - faults_before_;
  for (int number = 0; number < worker_set_.workers(); ++number) {
    WorkerStatistics& worker = statistics_.workers[number];
    worker.idle_seconds = std::max(0.0, statistics_.seconds - worker.busy_seconds - worker.packing_seconds);
    worker.is_retired = !worker_set_.is_active(number) && (number > 0 || setup_.cluster.cores_compute());
  }
  finding.statistics.ranks.push_back(statistics_);
  std::ranges::move(lanes_, std::back_inserter(finding.timeline.lanes));
  return *left_at_;
}

void Rank::handle(const Occurrence& event) {
  if (event.kind == Occurrence::Kind::task_ends) {
    if (gpu_) return end_task(0, queued_.extract(event.worker).mapped(), event.time);
    return end_task(event.worker, *std::exchange(tasks_[event.worker], std::nullopt), event.time);
  }
  if (event.kind == Occurrence::Kind::poll_ends) return end_poll(event.time);
  // An earlier alarm has replaced this one.
  if (event.time != alarm_) return;
  alarm_ = never;
  if (!is_polling_ && !tasks_[0]) begin_poll(event.time);
}

/// A busy thread needs none: it polls when it is done.
void Rank::set_alarm(double time) {
  time = std::max(time, caller_time_);
  if (is_polling_ || tasks_[0] || left_at_ || time >= alarm_) return;
  alarm_ = time;
  world_.add({time, Occurrence::Kind::alarm, number_});
}

void Rank::receive(const Arrival& arrival) {
  inbox_.push_back(arrival);
  set_alarm(arrival.time);
}

void Rank::stir(double time) {
  if (!started_at_ || left_at_) return;
  // What one core cannot find, its equals cannot either.
  const bool cores_are_alike = setup_.policy.balances() && !setup_.has_faults_of_workers;
  for (int worker = 1; worker < worker_set_.workers(); ++worker) {
    if (!tasks_[worker] && !start_task(worker, time) && cores_are_alike && worker_set_.is_plain()) break;
  }
  set_alarm(time);
}

void Rank::stir_node(double time) {
  for (const int member : pool_.members()) world_.stir(member, time);
}

/// What has arrived takes effect once the thread has gone through it.
void Rank::begin_poll(double time) {
  is_polling_ = true;
  clock_.set(time);
  injector_.obey_stall();
  double seconds = 0;
  Index bytes = 0;
  std::erase_if(inbox_, [&](const Arrival& arrival) {
    if (arrival.time > time) return false;
    const auto* transfer = std::get_if<scheduler::Transfer>(&arrival.content);
    seconds += Cluster::message_seconds;
    if (transfer != nullptr) bytes += transfer->bytes;
    polled_.push_back(arrival);
    return true;
  });
  if (bytes > 0) speeds_.record_transfer(bytes, seconds);
  const double end = clock_.time() + seconds;
  end > time ? world_.add({end, Occurrence::Kind::poll_ends, number_}) : end_poll(time);
}

void Rank::deliver(const Arrival& arrival, double time) {
  const auto* transfer = std::get_if<scheduler::Transfer>(&arrival.content);
  if (transfer == nullptr) return call_->on_message(arrival.peer, std::get<0>(arrival.content), time);
  if (trace_.is_on()) {
    const auto start = transfer_starts_.extract({transfer->peer, transfer->tag, transfer->is_send()});
    trace_.add_transfer(transfer->name(), start.mapped(), time, injector_.calls(), transfer->peer,
                        transfer->bytes);
  }
  call_->on_transfer_done(*transfer, &world_.vote_of(transfer->peer));
}

bool Rank::advance(double time) {
  bool has_news = false;
  if (!has_verdict_ && call_->verdict() != nullptr) {
    has_verdict_ = true;
    started_at_ = started_at_.value_or(time);
    opens_ ? call_->go_on({}, time) : call_->start(exchange_, {}, time);
    opens_ = scheduler::favours_opening(*call_->verdict(), exchange_);
    has_news = true;
  }
  while (call_->advance(time)) has_news = true;
  return has_news;
}

void Rank::end_poll(double time) {
  caller_time_ = time;
  for (const Arrival& arrival : polled_) deliver(arrival, time);
  const bool has_news = advance(time) || !polled_.empty();
  polled_.clear();
  if (call_->has_ended()) left_at_ = caller_time_;
  if (has_news) stir_node(time);
  is_polling_ = false;

  double next = never;
  for (const Arrival& arrival : inbox_) next = std::min(next, arrival.time);
  // The runtime polls for as long as things happen.
  if (caller_time_ > time || next <= time) return set_alarm(caller_time_);
  if (started_at_ && !left_at_ && (gpu_ ? queue_on_gpu(time) : start_task(0, time)))
    return set_alarm(caller_time_);
  const double attempt = call_->next_attempt(time);
  set_alarm(attempt > time ? std::min(next, attempt) : next);
}

double Rank::departure(int peer, Index bytes) {
  clock_.set(caller_time_);
  return injector_.departure(peer, bytes, caller_time_);
}

void Rank::send(int peer, const scheduler::Message& message) {
  if (!pool_.is_member(peer)) {
    ++statistics_.control_messages_sent;
    statistics_.control_bytes_sent +=
        envelope_bytes + std::visit([](const auto& body) { return Index{sizeof body}; }, message);
  }
  caller_time_ += Cluster::message_seconds;
  world_.send(number_, peer, message, departure(peer, 0));
}

void Rank::start(const scheduler::Transfer& transfer) {
  if (trace_.is_on()) transfer_starts_[{transfer.peer, transfer.tag, transfer.is_send()}] = caller_time_;
  caller_time_ += Cluster::message_seconds;
  speeds_.record_transfer(0, Cluster::message_seconds);
  if (!transfer.is_send()) return world_.start(number_, transfer, caller_time_);
  ++statistics_.messages_sent;
  statistics_.bytes_sent += transfer.bytes;
  world_.start(number_, transfer, departure(transfer.peer, transfer.bytes));
}

/// As in a runtime with a timeout.
bool Rank::start_in_array(const scheduler::Transfer& transfer, const tasks::WaveSide& side,
                          const tasks::Portion& portion) {
  const tasks::Graph& graph = setup_.graph;
  const tasks::Piece& piece = graph.values[side.value(graph)].pieces[portion.piece];
  const bool suits = piece.rank == number_ && static_cast<int>(piece.storage) >= graph.arguments &&
                     (!gpu_ || setup_.cluster.has_gpu_aware_mpi()) &&
                     tasks::is_one_range(graph, side, portion);
  if (suits) start(transfer);
  return suits;
}

}  // namespace poolfft::simulator
