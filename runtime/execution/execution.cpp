// An execution from joining to leaving. Its tasks and its messages have files of their own.
#include "runtime/execution/execution.hpp"

#include <climits>
#include <cstring>

#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {
namespace {

using scheduler::Vote;
constexpr std::uint32_t has_private_array = Request::has_other_device << 1U;

}  // namespace

Execution::Execution(CompiledGraph& compiled, Request request)
    : compiled_(compiled),
      resources_(compiled.resources_),
      request_(std::move(request)),

      joined_at_(now()),
      faults_before_(resources_.injector().fired()),
      device_(device_of(request_.arrays).get()) {
  try {
    if (resources_.needs_threads()) resources_.workers().request_threads();
    if (request_.on_end) resources_.workers().request_helper();
  } catch (const Error& error) {
    request_.objection = error;
  }
  has_threads_ = resources_.workers().has_threads();
  begin_on_device();
  resources_.transport().open(*this);
  vote_ = publish_arrays();
  scheduler::Transport& transport = *this;
  call_.emplace(resources_.routes(), transport, MpiTransport::first_planned_tag(*this),
                resources_.settings().timeouts, joined_at_);
  join_if_allowed();
}

void Execution::join_if_allowed() {
  if (request_.may_start && !request_.may_start()) return;
  // What it has waited for may have queued more.
  if (request_.may_start && !is_captured_) await_streams();
  phase_ = Phase::joining;
  if (resources_.ranks() > 1) scheduler::add_speeds(vote_, compiled_.speeds_, resources_.rank());
  // All else matters only to graphs that may travel by messages.
  if (compiled_.needs_.exchange == 0) return call_->join(vote_, joined_at_);

  if (may_fail()) vote_.traits |= Vote::may_fail;
  if (resources_.transport().shares_planned_tags(*this)) vote_.traits |= Vote::lacks_tags;
  const std::optional<std::size_t> graph = graph_for(vote_.flags);
  vote_.ranges[Vote::expected_graph] = Vote::Range::of(graph.value_or(0), resources_.rank());
  if (!graph || request_.outlasts_call() || resources_.node().nodes() < resources_.ranks())
    vote_.traits |= Vote::cannot_open;
  if (vote_.has(Vote::may_fail | Vote::lacks_tags | Vote::cannot_open) || !compiled_.variants_[*graph].opens)
    return call_->join(vote_, now());
  open(compiled_.variants_[*graph]);
}

std::optional<std::size_t> Execution::graph_for(std::uint32_t flags) const {
  try {
    return request_.objection ? std::nullopt : std::optional{request_.choose(flags)};
  } catch (...) {
    // `choose_variant` throws it on all ranks.
    return std::nullopt;
  }
}

bool Execution::may_fail() const {
  return (vote_.flags & (has_private_array | Request::has_device_array)) != 0 ||
         !resources_.devices().empty() || request_.progress != nullptr || compiled_.options_.is_resilient ||
         resources_.injector().may_break() ||
         std::ranges::any_of(request_.nodes,
                             [](const NodeArguments& node) { return node.function != nullptr; });
}

void Execution::open(CompiledGraph::Variant& variant) {
  variant_ = &variant;
  bind(*variant.together, joined_at_);
  call_->open(vote_, schedule_->exchange);
  lease_workers(joined_at_);
}

void Execution::clear_pool() const {
  std::memset(compiled_.pool_memory_->own().data() + compiled_.header_bytes(), 0, compiled_.needs_.pool);
}

Execution::~Execution() { end_work(); }

scheduler::Vote Execution::publish_arrays() {
  clear_pool();
  scheduler::Vote vote;
  vote.flags = request_.flags;
  std::uint64_t segments = 0;
  const std::span<Address> addresses = compiled_.addresses_in(compiled_.pool_memory_->own_part);
  for (std::size_t storage = 0; storage < addresses.size(); ++storage) {
    const bool is_argument = storage < request_.arrays.size();
    std::byte* const data = own_base(storage).data;
    addresses[storage] = resources_.node().address_of(data);
    segments = scheduler::Random{segments + addresses[storage].segment}.next();
    if (resources_.node().size() > 1 && data != nullptr && addresses[storage].segment == 0)
      vote.flags |= has_private_array;
    if (is_argument && request_.outlasts_call())
      segments_.push_back(resources_.node().segments().holding(data));
  }
  if (device_ != nullptr) vote.flags |= Request::has_device_array;
  if (compiled_.options_.on_device && device_ != compiled_.options_.device.get())
    vote.flags |= Request::has_other_device;
  if (compiled_.shares_devices_) {
    vote.flags &= ~has_private_array;
    if (resources_.node().size() > 1 && !share_with_neighbours()) vote.flags |= has_private_array;
    // Neighbours find the working arrays of that graph alone.
    segments = graph_for(request_.flags | Request::has_device_array).value_or(0);
  }
  const std::uint64_t prologue = request_.prologue != nullptr ? request_.prologue->signature() : 0;
  vote.ranges[Vote::signature] = scheduler::Vote::Range::of(request_.signature ^ prologue, resources_.rank());
  vote.ranges[Vote::segments] = scheduler::Vote::Range::of(segments, resources_.rank());
  if (request_.objection)
    vote.object(resources_.rank(), on_rank(*request_.objection, resources_.rank(), resources_.ranks()));
  return vote;
}

CompiledGraph::Variant& Execution::choose_variant(const scheduler::Vote& verdict) const {
  if (resources_.ranks() == 1 && request_.objection) throw Error{*request_.objection};
  if (const std::optional<Error> objection = verdict.objection()) throw Error{*objection};
  if (const scheduler::Vote::Range& calls = verdict.ranges[Vote::signature]; !calls.is_unanimous()) {
    const auto [first, second] = std::minmax(calls.lowest_rank, calls.highest_rank);
    throw Error(ErrorKind::argument,
                "rank " + std::to_string(first) + " and rank " + std::to_string(second) +
                    " made different calls: the plan or graph, the direction, the norm and the use of reload "
                    "must be the same on all ranks",
                {first, second});
  }
  return compiled_.variants_[request_.choose(verdict.flags)];
}

void Execution::obey_verdict(const scheduler::Vote& verdict, double time) {
  if (variant_ != nullptr && call_->have_all_opened() && graph_for(verdict.flags) == graph_for(vote_.flags)) {
    variant_->opens = scheduler::favours_opening(verdict, schedule_->exchange);
    phase_ = Phase::working;
    return call_->go_on(request_.totals, time);
  }
  if (!call_->can_drop_openings()) return;
  if (std::exchange(variant_, nullptr) != nullptr) {
    end_work();
    clear_pool();
  }
  try {
    CompiledGraph::Variant& chosen = choose_variant(verdict);
    check_capture(chosen);
    variant_ = &chosen;
  } catch (...) {
    error_ = std::current_exception();
    call_->decline();
    phase_ = Phase::leaving;
    return;
  }
  // Only if all ranks use the same allocations is it sure that each still has its neighbours' mapped.
  const Vote::Range& segments = verdict.ranges[Vote::segments];
  const bool all_is_mapped =
      (verdict.flags & has_private_array) == 0 && segments.is_unanimous() &&
      (!compiled_.shares_devices_ || variant_ == &compiled_.variants_[segments.lowest]);
  if (device_ != nullptr && !is_captured_) compiled_.provide_on_device(*variant_);
  bind(variant_->apart && !(all_is_mapped && variant_->together) ? *variant_->apart : *variant_->together,
       time);
  variant_->opens = scheduler::favours_opening(verdict, schedule_->exchange);
  phase_ = Phase::prologue;
}

void Execution::bind(CompiledGraph::Schedule& schedule, double time) {
  schedule_ = &schedule;
  bound_ = {&schedule.dispatcher, &request_, &compiled_.bases_, compiled_.exchange_memory_->own().data()};
  const bool needs_copies = bind_arrays(schedule.pool);
  device_ != nullptr ? bind_device() : bind_tools();
  if (stream_failure_.error != 0) report_failure(stream_failure_);
  schedule.dispatcher.reset(
      {needs_copies, is_alone_, resources_.delegates() && !is_alone_, compiled_.needs_.staged_tasks()});
  compiled_.speeds_.age();
  compiled_.counters_.start(variant_->columns, time);
}

bool Execution::bind_arrays(const scheduler::Pool& pool) {
  const Node& node = resources_.node();
  bool needs_copies = false;
  for (std::size_t part = 0; part < node.size(); ++part) {
    const int rank = node.members()[part];
    if (!pool.is_member(rank)) continue;
    const std::span<const Address> addresses = compiled_.addresses_in(part);
    for (std::size_t storage = 0; storage < addresses.size(); ++storage) {
      const Address& address = addresses[storage];
      Base& base = compiled_.bases_[rank][storage] = {address.in_owner};
      if (rank == resources_.rank()) base = own_base(storage);
      if (rank == resources_.rank() || address.in_owner == nullptr) continue;
      if (compiled_.shares_devices_) {
        base = map_neighbours(part, storage);
      } else if (const std::shared_ptr<Segment> segment = node.segments().find(address.segment)) {
        base.data = segment->parts[part].data() + address.offset;
        if (std::ranges::find(segments_, segment) == segments_.end()) segments_.push_back(segment);
      } else {
        base.process = node.process_of(rank);
        needs_copies = true;
      }
    }
  }
  return needs_copies;
}

void Execution::bind_tools() {
  const scheduler::WorkerSet& worker_set = resources_.worker_set();
  is_alone_ = !has_threads_ || (variant_->is_tiny && worker_set.is_plain() &&
                                resources_.injector().is_idle() && !request_.outlasts_call());
  for (int worker = 0; worker < (is_alone_ ? 1 : worker_set.workers()); ++worker) {
    compiled_.tools_[worker] = compiled_.tools_for(
        *variant_,
        worker_set.is_device(worker) ? resources_.devices()[worker - worker_set.cores()].get() : nullptr);
  }
  compiled_.counters_.worker(0).kind = Counters::Kind::cpu;
  if (resources_.devices().empty()) return;
  bound_.staging = &staging_.emplace([this] { wake_workers(); });
  leaving_.resize(resources_.devices().size());
}

void Execution::lease_workers(double time) {
  TaskSource& source = *this;
  WorkerPool& workers = resources_.workers();
  lease_.emplace(source, workers.binding(),
                 std::span{compiled_.leased_workers_}.first(is_alone_ ? 1 : workers.binding().workers()),
                 mode_, time);
  workers.attach(*lease_, resources_.ranks() > 1 || request_.on_end, resources_.delegates() && !is_alone_);
  set_caller(caller_);
}

void Execution::end_work() {
  if (lease_) resources_.workers().detach(*lease_);
  lease_.reset();
  if (device_ != nullptr) started_.abandon();
  for (std::optional<LeavingClaim>& leaving : leaving_) {
    if (leaving) std::exchange(leaving, std::nullopt)->outcome.completion->wait();
  }
}

void Execution::set_caller(Caller caller) {
  caller_ = caller;
  if (is_finished()) return;
  if (caller != Caller::polling) call_->set_away(caller == Caller::away, now());
  if (!lease_) return;
  const bool is_away = caller >= Caller::away;
  bound_.dispatcher->set_caller_away(is_away);
  lease_->replace_caller(caller == Caller::replaced);
  if (is_away) lease_->wake_workers();
}

bool Execution::advance(double time) {
  const Phase before = phase_;

  if (phase_ == Phase::held) join_if_allowed();
  if (phase_ == Phase::joining && call_->verdict() != nullptr) obey_verdict(*call_->verdict(), time);
  if (phase_ == Phase::prologue &&
      (request_.prologue == nullptr || request_.prologue->advance(resources_.transport(), *this))) {
    phase_ = Phase::working;
    call_->start(schedule_->exchange, request_.totals, time);
    lease_workers(time);
  }
  const bool has_counted = device_ != nullptr && count_ended_on_device();
  const bool has_advanced = (phase_ == Phase::working || phase_ == Phase::joining) && call_->advance(time);
  if (phase_ == Phase::working && call_->has_ended()) phase_ = Phase::leaving;
  if (phase_ == Phase::leaving && call_->has_ended() && is_drained()) finish();
  return has_counted || has_advanced || phase_ != before;
}

void Execution::finish() {
  end_work();
  resources_.transport().close(*this);
  if (variant_ != nullptr) {
    const double time = now();
    for (int worker = 0; worker < resources_.worker_set().workers(); ++worker)
      compiled_.counters_.worker(worker).is_retired = resources_.is_retired(worker);
    compiled_.counters_.stop(time, sent(), resources_.injector().fired() - faults_before_);
    if (resources_.trace().is_on()) resources_.trace().add_call(number(), joined_at_, time);
    if (std::optional<PaceRecord>& record = resources_.pace_record(); record && resources_.ranks() > 1)
      record->add(compiled_.pace(), time - joined_at_);
  }
  if (const std::optional<Error> failure = error_ ? std::nullopt : call_->failure()) {
    error_ = std::make_exception_ptr(*failure);
    try {
      if (function_failure_) std::rethrow_exception(function_failure_);
    } catch (...) {
      try {
        std::throw_with_nested(*failure);
      } catch (...) {
        error_ = std::current_exception();
      }
    }
  }
  if (bound_.is_queued) end_queued_call();
  if (!error_) report_progress(std::numeric_limits<double>::infinity());
  if (progress_failure_) error_ = progress_failure_;
  segments_.clear();
  mapped_.clear();
  end();
}

void Execution::end() {
  if (request_.on_end && !origin_.is_inherited()) request_.on_end();
  phase_ = Phase::finished;
}

void Execution::wake_workers() const {
  if (lease_) lease_->wake_workers();
}

void Execution::record_transfer(Index bytes, double seconds) const {
  compiled_.speeds_.record_transfer(bytes, seconds);
}

void Execution::report_progress(double time) {
  constexpr double seconds_between_reports = 0.05;
  if (request_.progress == nullptr || progress_failure_ || variant_ == nullptr || is_finished() ||
      time < next_report_)
    return;
  next_report_ = time + seconds_between_reports;
  try {
    (*request_.progress)(phase_ == Phase::leaving ? 1 : bound_.pool().share_done());
  } catch (...) {
    progress_failure_ = std::current_exception();
    // Once this rank's data has landed, it may have told the others that all is well.
    if (phase_ == Phase::working && !bound_.pool().is_done_below(INT_MAX))
      report_failure({.exception = progress_failure_});
  }
}

void Execution::stop() {
  is_stopped_ = true;
  end_work();
  keep_for_ever(compiled_.exchange_memory_);
  keep_for_ever(compiled_.device_storage_);
  keep_for_ever(spare_openings_);
  if (request_.prologue != nullptr) keep_for_ever(request_.prologue->memory());
  for (const std::shared_ptr<Segment>& array : compiled_.working_arrays_) keep_for_ever(array);
}

// A neighbour may have heard the verdict before this rank did.
bool Execution::is_open_to_neighbours() const {
  return compiled_.variants_[0].together && !call_->is_complete() && phase_ != Phase::leaving;
}

bool Execution::shut_out_neighbours() const {
  return std::ranges::all_of(request_.arrays, [&](const Argument& array) {
    if (!array.is_written || array.data == nullptr) return true;
    if (array.device)
      return !compiled_.shares_devices_ ||
             (variant_ != nullptr && variant_->apart && schedule_ == &*variant_->apart);
    const std::shared_ptr<Segment> segment = resources_.node().segments().holding(array.data);
    return segment && segment->id != 0 ? segment->unshare() : !resources_.node().can_copy();
  });
}

void Execution::fail(const Error& error) {
  if (resources_.trace().is_on()) resources_.trace().add_call(number(), joined_at_, now());
  error_ = std::make_exception_ptr(error);
  end_work();
  end();
}

}  // namespace poolfft::runtime
