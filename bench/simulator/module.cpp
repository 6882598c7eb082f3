// From a study to its cases. Settings, problem and graph come from the code that real plans use.
#include "bench/simulator/study.hpp"

#include <cmath>
#include <numeric>

#include "bench/simulator/platform.hpp"
#include "bench/simulator/simulation.hpp"
#include "fft3d/planning/planner.hpp"
#include "fft3d/planning/specification.hpp"
#include "runtime/execution/policy_library.hpp"

namespace poolfft::simulator {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error{ErrorKind::setting, message}; }

void check_settings(const detail::Settings& settings, std::size_t cases) {
  if (settings.resilient) refuse("resilient plans cannot be simulated");
  for (const runtime::Fault& fault : settings.context.faults) {
    if (fault.kind == runtime::Fault::Kind::kill) refuse("'" + fault.text + "' cannot be simulated");
  }
  if (cases > 1 && !settings.context.trace_path.empty())
    refuse("a trace holds one case: give one policy and one share of slow nodes");
}

std::unique_ptr<scheduler::Policy> policy_named(const std::string& name) {
  if (runtime::names_a_library(name)) return runtime::load_policy(name);
  if (std::unique_ptr<scheduler::Policy> policy = scheduler::make_policy(name)) return policy;
  std::string names;
  for (const std::string& known : scheduler::policy_names()) names += known + ", ";
  refuse("the policy '" + name + "' cannot be simulated: give " + names + "or a shared object");
}

/// Node 0, which timelines show, and others at random. A larger share holds the nodes of a smaller one.
std::vector<runtime::Fault> slow_faults(int nodes, double percent, double factor) {
  std::vector<int> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  scheduler::Random random;
  for (int place = 1; place < nodes; ++place)
    std::swap(order[place], order[place + random.below(nodes - place)]);
  order.resize(percent > 0 ? std::max(1L, std::lround(nodes * percent / 100)) : 0);
  std::vector<runtime::Fault> faults;
  faults.reserve(order.size());
  for (const int node : order)
    faults.push_back({.text = "slow:node=" + std::to_string(node), .node = node, .factor = factor});
  return faults;
}

void run_study(const Study& study, const Listener& listener) {
  const detail::Settings settings = detail::resolve_settings(study.runtime, study.ranks);
  const runtime::ContextSettings& context = settings.context;
  const std::vector<std::string> names =
      study.policies.empty() ? std::vector{context.policy} : study.policies;
  check_settings(settings, names.size() * study.slow_nodes.size());
  std::vector<std::unique_ptr<scheduler::Policy>> policies;
  std::ranges::transform(names, std::back_inserter(policies), policy_named);

  const Cluster cluster{study.machine, study.ranks, context, study.arrays_on_gpus};
  const auto [problem, decomposition] = detail::check_and_decompose(
      std::vector<detail::Specification>(study.ranks, {study.type, {}, study.shape, study.plan}));
  const tasks::Tuning tuning =
      study.arrays_on_gpus ? detail::tuning_on_devices(study.plan, settings, study.ranks)
                           : detail::tuning_for(study.plan, settings, cluster.cores() + cluster.gpus(),
                                                detail::spread_of(study.ranks, cluster.pools().back() + 1));
  const tasks::Graph graph = detail::plan_graph(
      problem, {study.backward, detail::aliasing_of(problem, study.in_place, false)}, tuning);

  std::optional<runtime::JsonList> statistics_file;
  if (!context.statistics_path.empty()) {
    statistics_file.emplace(context.statistics_path, runtime::statistics_format, true);
  }
  const std::vector<simgrid::s4u::Host*> hosts = build_platform(study.machine.network, cluster.node_count());
  for (const double percent : study.slow_nodes) {
    for (std::size_t policy = 0; policy < policies.size(); ++policy) {
      Setup setup{cluster, graph, *policies[policy], context.wave_buffers,
                  slow_faults(cluster.node_count(), percent, study.slowdown)};
      Finding finding{
          decomposition, cluster.node_count(), static_cast<int>(setup.faults.size()), {names[policy]}};
      std::ranges::copy(context.faults, std::back_inserter(setup.faults));
      setup.has_faults_of_workers = !context.faults.empty();
      if (!context.trace_path.empty()) setup.trace_file = runtime::Trace::open_file(context.trace_path, true);
      Simulation job{setup, hosts};
      for (int call = 0; call < study.calls; ++call) {
        job.run_call(finding);
        if (statistics_file)
          statistics_file->append(finding.statistics.to_json().insert(1, R"("simulated": true, )"));
      }
      listener(finding);
    }
  }
}

}  // namespace
}  // namespace poolfft::simulator

void poolfft_simulate(const poolfft::simulator::Study& study, const poolfft::simulator::Listener& listener) {
  poolfft::simulator::run_study(study, listener);
}
