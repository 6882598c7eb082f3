#include "fft3d/graph/graph_state.hpp"

#include "fft3d/graph/batches.hpp"
#include "tasks/builder.hpp"
#include "tasks/dot.hpp"

namespace poolfft::detail {
namespace {

/// How the arrays of a graph's nodes lie, as bits that any rank may set: a byte for the graph, one for each
/// node, and one for each pair of arrays.
class Relations {
 public:
  explicit Relations(const std::vector<OperationRecord>& nodes)
      : first_pair_(1 + nodes.size()), bytes_(first_pair_) {
    std::vector<const Footprint*> earlier;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      bytes_[1 + node] = static_cast<std::byte>(nodes[node].flags);
      for (const OperationRecord::Array& array : nodes[node].arrays) {
        if (array.argument.device) bytes_[0] = std::byte{1};
        for (const Footprint* other : earlier) bytes_.push_back(relation(array.footprint, *other));
        earlier.push_back(&array.footprint);
      }
    }
  }

  void agree(const runtime::Communicator& communicator) { bytes_ = communicator.unite(std::move(bytes_)); }

  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }
  [[nodiscard]] bool on_device() const { return bytes_[0] != std::byte{0}; }
  [[nodiscard]] std::uint32_t flags_of(std::size_t node) const {
    return std::to_integer<std::uint32_t>(bytes_[1 + node]);
  }
  [[nodiscard]] tasks::Overlap overlap(Index later, Index earlier) const {
    const std::byte bits = bytes_[first_pair_ + later * (later - 1) / 2 + earlier];
    if ((bits & overlaps) == std::byte{0}) return tasks::Overlap::none;
    return bits == overlaps ? tasks::Overlap::same_start : tasks::Overlap::other;
  }

 private:
  static constexpr std::byte overlaps{1};
  static constexpr std::byte starts_elsewhere{2};

  static std::byte relation(const Footprint& a, const Footprint& b) {
    if (Box{{}, a.shape}.empty() || Box{{}, b.shape}.empty()) return {};
    if (a.address == b.address) return overlaps;
    return a.is_apart_from(b) ? starts_elsewhere : overlaps | starts_elsewhere;
  }

  std::size_t first_pair_;
  std::vector<std::byte> bytes_;
};

Error unlike_batches(Index sources, Index destinations) {
  return {ErrorKind::argument, "the batch has " + std::to_string(sources) + " sources but " +
                                   std::to_string(destinations) + " destinations"};
}

std::shared_ptr<codelets::Device> device_of(const std::vector<OperationRecord>& records) {
  for (const OperationRecord& record : records) {
    for (const OperationRecord::Array& array : record.arrays) {
      if (array.argument.device) return array.argument.device;
    }
  }
  return nullptr;
}

std::shared_ptr<runtime::CompiledGraph> compile(runtime::Context& context,
                                                const std::vector<OperationRecord>& records,
                                                const Relations& relations) {
  std::vector<tasks::Node> nodes;
  for (std::size_t node = 0; node < records.size(); ++node)
    nodes.push_back(records[node].node(relations.flags_of(node), relations.on_device()));
  const bool is_resilient =
      std::ranges::all_of(records, [](const OperationRecord& record) { return record.plan->is_resilient(); });
  // More let more transforms overlap, which messages gain from, and small grids on many workers. Fewer stay
  // in the cache.
  Index bytes = 1;
  for (const OperationRecord& record : records) {
    const tasks::Side& side = record.plan->problem.input;
    bytes = std::max(bytes, side.shape.product() / context.ranks() * side.element_bytes);
  }
  const auto workspaces = static_cast<int>(
      std::max<Index>(context.may_need_messages() || is_resilient ? 3 : 1,
                      std::min<Index>(context.hardware().workers / 8, (Index{64} << 20) / bytes)));
  const auto overlap = [&](int later, int earlier) { return relations.overlap(later, earlier); };
  std::vector graphs{tasks::compose(nodes, overlap, workspaces)};
  const bool fftw_only = std::ranges::all_of(
      records, [](const OperationRecord& record) { return record.plan->choice.fftw_only; });
  return std::make_shared<runtime::CompiledGraph>(
      context, std::move(graphs),
      runtime::CompiledGraph::Options{.on_device = relations.on_device(),
                                      .is_resilient = is_resilient,
                                      .fftw_only = fftw_only,
                                      .device = device_of(records)});
}

}  // namespace

void GraphState::object(const Error& error) {
  if (runtime_->context.ranks() == 1) throw Error{error};
  if (!objection_)
    objection_ =
        Error{error.kind(), "operation " + std::to_string(operations_.size() + 1) + ": " + error.what()};
  prepared_.reset();
}

void GraphState::add(const std::shared_ptr<Blueprint>& plan, const std::function<OperationRecord()>& make) {
  try {
    if (!plan || plan->runtime != runtime_)
      throw Error(ErrorKind::argument, "a graph takes only plans of its own runtime");
    OperationRecord added = make();
    // Nothing would order the tasks that write them and those that read them.
    const auto races_with = [&](const OperationRecord& other) {
      return added.writes_factors_of(other) || other.writes_factors_of(added);
    };
    if (races_with(added) || std::ranges::any_of(operations_, races_with)) {
      throw Error(ErrorKind::argument,
                  "this call or graph writes the factors of its own convolution: "
                  "compute them in an earlier one, and keep them apart from the results");
    }
    operations_.push_back(std::move(added));
  } catch (const Error& error) {
    return object(error);
  }
  if (operations_.back().function) operations_.back().awaited_reductions = awaited_;
  prepared_.reset();
}

void GraphState::add_stream(void* stream) {
  std::erase(streams_, stream);
  streams_.insert(stream != nullptr ? streams_.end() : streams_.begin(), stream);
}

void GraphState::add_transform(const std::shared_ptr<Blueprint>& plan, Direction direction,
                               const Operand& from, const Operand& to, const CallOptions& options) {
  add(plan, [&] { return OperationRecord::transform(plan, direction, from, to, options); });
  add_stream(options.stream);
}

void GraphState::add_batch(const std::shared_ptr<Blueprint>& plan, Direction direction,
                           const std::vector<Operand>& from, const std::vector<Operand>& to,
                           const CallOptions& options) {
  if (count_of(from) != count_of(to)) return object(unlike_batches(count_of(from), count_of(to)));
  if (std::optional<OperationRecord> whole = OperationRecord::even_batch(plan, direction, from, to, options))
    return add(plan, [&] { return *std::move(whole); });
  const std::vector<Operand> sources = one_by_one(from);
  const std::vector<Operand> destinations = one_by_one(to);
  for (std::size_t field = 0; field < sources.size(); ++field)
    add_transform(plan, direction, sources[field], destinations[field], options);
}

void GraphState::add_round_trips(const std::shared_ptr<Blueprint>& plan, const RoundTrip& trips,
                                 const CallOptions& options) {
  const std::vector<Operand> from = one_by_one(trips.from);
  const std::vector<Operand> to = one_by_one(trips.to);
  const Index count = std::ssize(from) / trips.inputs;
  // A batch may have no results at all.
  const int outputs = to.empty() ? 0 : trips.outputs;
  if (std::ssize(to) != count * outputs) return object(unlike_batches(count, std::ssize(to) / outputs));
  const auto function = std::make_shared<const ErasedFunction>(trips.function);
  for (Index trip = 0; trip < count; ++trip) {
    add(plan, [&] {
      return OperationRecord::of_function(
          plan, function,
          {trips.is_convolution, std::span{from}.subspan(trip * trips.inputs, trips.inputs),
           std::span{to}.subspan(trip * outputs, outputs), trip},
          options);
    });
  }
  add_stream(options.stream);
}

Reduction GraphState::add_function(const Domain& domain, const ErasedFunction& function,
                                   const Combine* combine) {
  Reduction reduction;
  reduction.totals_ = totals_;
  reduction.node_ = static_cast<int>(operations_.size());
  reduction.count_ = function.results;
  add(domain.plan_, [&] {
    return OperationRecord::of_function(domain.plan_, std::make_shared<const ErasedFunction>(function),
                                        {.is_on_output = domain.is_output_, .combine = combine}, {});
  });
  return reduction;
}

void GraphState::await(const Reduction& reduction) {
  if (reduction.totals_ != totals_)
    return object({ErrorKind::argument, "a graph can await only its own reductions"});
  awaited_.push_back(reduction.node_);
  // A rank that has objected plans again, and the others must meet it there.
  prepared_.reset();
}

std::uint64_t GraphState::agree_on_structure() const {
  scheduler::Random mixer;
  for (const OperationRecord& operation : operations_)
    mixer = mixer.split(static_cast<Index>(operation.hash()));
  const std::uint64_t structure = mixer.next();

  // One reduction tells whether all is well: no bit is then both set and clear.
  const runtime::Communicator& communicator = runtime_->context.communicator();
  std::array<std::uint64_t, 3> words{structure, ~structure, objection_ ? 1U : 0U};
  const std::span bytes = std::as_writable_bytes(std::span{words});
  std::ranges::copy(communicator.unite({bytes.begin(), bytes.end()}), bytes.begin());
  if ((words[0] & words[1]) == 0 && words[2] == 0) return structure;

  communicator.together([&] {
    if (objection_) throw Error{*objection_};
  });
  const std::vector<std::uint64_t> all = communicator.all_gather(structure);
  const auto other = static_cast<int>(
      std::ranges::find_if(all, [&](std::uint64_t theirs) { return theirs != all[0]; }) - all.begin());
  throw Error(ErrorKind::argument,
              "rank 0 and rank " + std::to_string(other) +
                  " recorded different operations: a graph or batch must be the same on all ranks",
              {other});
}

void GraphState::prepare(GraphCache& cache) {
  runtime::Context& context = runtime_->context;
  const auto lock = context.lock_collectives();
  if (prepared_) return;
  const std::uint64_t structure = agree_on_structure();
  Prepared prepared{runtime_, operations_};
  prepared.totals = std::make_shared<std::vector<scheduler::ReducedValues>>(operations_.size());
  Relations relations{prepared.nodes};
  relations.agree(context.communicator());

  auto known = std::ranges::find_if(cache, [&](const CachedGraph& entry) {
    return entry.structure == structure && entry.relations == relations.bytes();
  });
  if (known != cache.end() && relations.on_device() &&
      !context.communicator().all_of(known->compiled->options().device == device_of(prepared.nodes))) {
    cache.erase(known);
    known = cache.end();
  }
  if (known != cache.end()) {
    std::rotate(cache.begin(), known, known + 1);
  } else if (!prepared.nodes.empty()) {
    // Each may hold working arrays, so only as many stay as a time step is likely to use.
    constexpr std::size_t most_kept = 4;
    if (cache.size() == most_kept) cache.pop_back();
    cache.push_front({structure, relations.bytes(), compile(context, prepared.nodes, relations)});
  }
  if (!prepared.nodes.empty()) prepared.compiled = cache.front().compiled;
  prepared.signature = runtime_->graphs_made++ << 8U;
  prepared_ = std::make_shared<const Prepared>(std::move(prepared));
}

void GraphState::prepare() {
  GraphCache own;
  prepare(own);
}

runtime::Request GraphState::request(const CallOptions& options) const {
  runtime::Request request = request_for(prepared_->nodes, options);
  request.totals = *prepared_->totals;
  request.stream = streams_.empty() ? nullptr : streams_.back();
  if (streams_.size() > 1) request.other_streams.assign(streams_.begin(), streams_.end() - 1);
  request.signature = prepared_->signature;
  return request;
}

std::shared_ptr<runtime::Execution> GraphState::submit(std::function<bool()> may_start,
                                                       std::function<void()> on_end) {
  prepare();
  if (!prepared_->compiled) {
    if (on_end) on_end();
    return nullptr;
  }
  if (totals_->values != prepared_->totals) {
    // The functions of a run from before the graph changed still read that run's reductions.
    if (const std::shared_ptr<runtime::CompiledGraph> earlier = totals_->compiled.lock())
      runtime_->context.loop().make_way_for(*earlier, {});
    *totals_ = {prepared_->totals, prepared_->compiled};
  }
  runtime::Request own = request({});
  own.owner = prepared_;
  own.may_start = std::move(may_start);
  own.on_end = std::move(on_end);
  return runtime_->context.loop().submit(*prepared_->compiled, std::move(own));
}

std::shared_ptr<runtime::CompiledGraph> GraphState::run(GraphCache& cache, const CallOptions& options,
                                                        runtime::Prologue* prologue) {
  prepare(cache);
  if (!prepared_->compiled) return nullptr;
  runtime::Request own = request(options);
  own.prologue = prologue;
  runtime_->context.loop().run(*prepared_->compiled, std::move(own));
  return prepared_->compiled;
}

Statistics GraphState::statistics() {
  prepare();
  const auto lock = runtime_->context.lock_collectives();
  if (!prepared_->compiled) return {};
  runtime_->context.loop().make_way_for(*prepared_->compiled, {});
  return prepared_->compiled->statistics();
}

void GraphState::write_dot(std::ostream& out) {
  prepare();
  std::vector<std::string> names;
  for (const OperationRecord& node : prepared_->nodes)
    names.push_back(std::to_string(names.size() + 1) + ": " + node.name());
  tasks::write_stages_as_dot(out, prepared_->compiled ? prepared_->compiled->graph(0) : tasks::Graph{},
                             runtime_->context.rank(), names);
}

}  // namespace poolfft::detail
