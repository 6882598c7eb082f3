#include <poolfft/description.hpp>

#include "fft3d/planning/planner.hpp"
#include "fft3d/planning/specification.hpp"
#include "fft3d/tuning/wisdom.hpp"
#include "runtime/platform/control_group.hpp"
#include "runtime/workers/starpu_start.hpp"
#include "scheduler/protocol/exchange_plan.hpp"
#include "tasks/dot.hpp"
#include "tasks/load.hpp"
#include "tasks/traffic.hpp"

namespace poolfft {
namespace {

/// Each takes about 2 kB and 10 µs.
constexpr int most_ranks = 1 << 18;

std::vector<std::string> device_names(const runtime::DeviceRequest& request) {
  std::vector<std::string> names;
  for (const codelets::DeviceDescription& device :
       runtime::choose_devices(request, {runtime::topology().cores[0][0]}, 0))
    names.push_back(device.name);
  return names;
}

/// What a runtime and a plan would work out, with nothing started.
struct Rehearsal {
  Rehearsal(ElementType type, const Index3& shape, const PlanOptions& options, const Scenario& scenario,
            int workers = 0) {
    if (scenario.ranks < 1 || scenario.ranks > most_ranks) {
      throw Error(ErrorKind::argument, "the number of ranks is " + std::to_string(scenario.ranks) +
                                           ", and must be from 1 to " + std::to_string(most_ranks));
    }
    if (scenario.rank < 0 || scenario.rank >= scenario.ranks) {
      throw Error(ErrorKind::argument, "there is no rank " + std::to_string(scenario.rank) + " among " +
                                           std::to_string(scenario.ranks));
    }
    if (scenario.ranks > 1 &&
        (options.input || options.output || options.input_strides || options.output_strides)) {
      throw Error(ErrorKind::argument,
                  "boxes and strides can be described for one rank only, since the others' are unknown");
    }
    settings = detail::resolve_settings(scenario.runtime, scenario.ranks);
    const std::vector ranks(scenario.ranks,
                            detail::Specification{type, detail::purpose_of(type, options), shape, options});
    checked = detail::check_and_decompose(ranks);

    const runtime::ContextSettings& context = settings.context;
    const int node_size = context.transport == runtime::TransportMode::messages
                              ? 1
                              : std::clamp(context.ranks_per_node, 1, scenario.ranks);
    for (int rank = 0; rank < scenario.ranks; ++rank) nodes.push_back(rank / node_size);
    has_neighbours = node_size > 1;
    const runtime::Topology& machine = runtime::topology();
    hardware = {runtime::bind_workers(machine.cores, {0, node_size}, context.workers,
                                      std::min(runtime::starpu_worker_limit(),
                                               runtime::cpu_quota().workers_for_each_of(node_size)))
                    .workers(),
                machine.caches};
    if (workers > 0) hardware.workers = workers;
    if (!settings.wisdom_path.empty()) {
      const detail::Site site{nodes, hardware.workers,
                              detail::machine_text(context.simd_target, device_names(context.devices))};
      choice = detail::Wisdom{settings.wisdom_path}
                   .recall(detail::wisdom_key(ranks, settings, site), scenario.ranks)
                   .choice;
      if (choice) checked = detail::check_and_decompose(ranks, *choice);
    }
    graph =
        detail::plan_graph(checked.problem,
                           {scenario.direction == Direction::backward,
                            detail::aliasing_of(checked.problem, scenario.in_place, options.overwrite_input)},
                           detail::tuning_for(options, settings, hardware.workers,
                                              detail::spread_of(scenario.ranks, nodes.back() + 1),
                                              choice.value_or(PlanChoice{})));
  }

  detail::Settings settings;
  detail::CheckedProblem checked;
  tasks::NodeMap nodes;
  bool has_neighbours = false;
  runtime::Hardware hardware;
  std::optional<PlanChoice> choice;
  tasks::Graph graph;
};

/// Messages are counted one wave at a time, against the pieces of all ranks.
void check_messages_can_be_counted(const tasks::Graph& graph) {
  const Index most_waves = std::min(Index{1} << 20, (Index{1} << 28) / graph.ranks());
  for (const tasks::Stage& stage : graph.stages) {
    if (stage.action != tasks::Action::transform || tasks::needs_no_other_rank(graph, stage)) continue;
    const auto largest = std::ranges::max_element(stage.homes, {}, &Box::size) - stage.homes.begin();
    const Index waves = stage.tasks(static_cast<int>(largest)).size() / stage.wave_tasks;
    if (waves <= most_waves) continue;
    throw Error(ErrorKind::limit, "a rank would exchange " + std::to_string(waves) +
                                      " waves in a stage, and on " + std::to_string(graph.ranks()) +
                                      " ranks the limit for describing them is " +
                                      std::to_string(most_waves));
  }
}

std::string name_of(const tasks::Value& value, Direction direction) {
  if (value.storage >= tasks::Storage::work) return "work";
  return (value.storage == tasks::Storage::source) == (direction == Direction::forward) ? "input" : "output";
}

}  // namespace

PlanDescription describe(ElementType type, const Index3& shape, const PlanOptions& options,
                         const Scenario& scenario) {
  const Rehearsal rehearsal{type, shape, options, scenario};
  const tasks::Problem& problem = rehearsal.checked.problem;
  const tasks::Graph& graph = rehearsal.graph;
  const runtime::ContextSettings& context = rehearsal.settings.context;
  const int rank = scenario.rank;
  if (rehearsal.nodes.back() > 0) check_messages_can_be_counted(graph);
  runtime::CodeletSet codelet_set{rehearsal.hardware,
                                  context.fftw_only || (rehearsal.choice && rehearsal.choice->fftw_only),
                                  context.simd_target};
  const std::vector<runtime::StageCodelets> codelets = codelet_set.plan(graph);

  PlanDescription description{shape,
                              problem.output.shape,
                              rehearsal.checked.decomposition,
                              rehearsal.hardware.workers,
                              problem.input.boxes[rank],
                              problem.output.boxes[rank]};
  for (std::size_t index = 0; index < graph.stages.size(); ++index) {
    const tasks::Stage& stage = graph.stages[index];
    const tasks::Tiling tasks = stage.tasks(rank);
    description.stages.push_back(
        {stage.name(), name_of(graph.source_of(stage), scenario.direction),
         name_of(graph.destination_of(stage), scenario.direction),
         codelets[index].first != nullptr ? codelets[index].first->description() : "move rows", tasks.box(),
         tasks.tile_shape(), tasks.size()});
    description.tasks += tasks.size();
  }
  description.input_bytes = problem.input.extent(rank) * problem.input.element_bytes;
  description.output_bytes = problem.output.extent(rank) * problem.output.element_bytes;
  description.buffer_bytes = detail::buffer_elements(problem, rank) * problem.input.element_bytes;
  runtime::Workspace needs =
      runtime::Workspace::of(graph, codelets, rank, rehearsal.has_neighbours, context.wave_buffers);
  if (const auto plan = scheduler::ShortCallPlan::of(graph, rehearsal.nodes, rank, rehearsal.hardware.workers,
                                                     context.wave_buffers))
    needs.exchange = std::max(needs.exchange, plan->bytes);
  description.workspace_bytes = needs.total(rehearsal.hardware.workers);
  description.crossings = scenario.ranks > 1 ? graph.crossings : 0;
  const tasks::Traffic traffic = tasks::traffic_from(graph, rehearsal.nodes, rank);
  description.messages = traffic.messages;
  description.bytes_sent = traffic.bytes;
  if (rehearsal.choice) description.wisdom = to_string(*rehearsal.choice);
  return description;
}

PlanEstimate estimate(ElementType type, const Index3& shape, const Rates& rates, const PlanOptions& options,
                      const Scenario& scenario) {
  tasks::check_rates(rates);
  const Rehearsal rehearsal{type, shape, options, scenario, rates.workers};
  const bool fftw_only =
      rehearsal.settings.context.fftw_only || (rehearsal.choice && rehearsal.choice->fftw_only);
  return tasks::time_of(
      tasks::load_of(rehearsal.graph, rehearsal.nodes, scenario.rank, scenario.in_place, fftw_only), rates);
}

void write_dot(std::ostream& out, ElementType type, const Index3& shape, const PlanOptions& options,
               const Scenario& scenario) {
  tasks::write_dot(out, Rehearsal{type, shape, options, scenario}.graph, scenario.rank);
}

}  // namespace poolfft
