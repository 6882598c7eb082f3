#include "runtime/recovery/loss_agreement.hpp"

#include <cstdio>
#include <set>

#include "runtime/platform/waiting.hpp"
#include "tasks/wording.hpp"

namespace poolfft::runtime {
namespace {

using Executions = std::span<const std::shared_ptr<Execution>>;

Standing standing_in(Resources& resources, Executions executions) {
  if (executions.empty()) return {resources.transport().calls() + 1};
  Execution& oldest = *executions[0];
  const scheduler::Call& call = oldest.call();
  return {oldest.number(),   oldest.has_joined(),       call.holds_others(),
          call.has_result(), call.has_voted_to_leave(), call.has_landed()};
}

/// Polls until `ranks()` is empty, or for `seconds` unless they are 0. Returns those that are left.
template <class Ranks>
std::set<int> await_ranks(Resources& resources, double seconds, const Ranks& ranks) {
  AttendedTime waited;
  for (Backoff backoff{true}; !ranks().empty() && (seconds == 0 || waited() < seconds); backoff.wait()) {
    resources.transport().poll();
    resources.communicator().membership().look(now());
  }
  return ranks();
}

/// Those whose messages have begun to arrive in the caller's arrays.
std::set<int> senders_to_arrays(Resources& resources) {
  std::set<int> senders;
  for (const int peer : resources.transport().peers_that_may_write()) {
    if (!resources.communicator().is_dead(peer)) senders.insert(peer);
  }
  return senders;
}

/// Those that could still run a task on the caller's arrays.
std::set<int> neighbours_at_work(Resources& resources, Executions executions) {
  const Communicator& communicator = resources.communicator();
  const Loss& loss = *communicator.loss();
  const bool has_joined = std::ranges::any_of(executions, &Execution::has_joined);
  const auto running = [&](bool are_lost) {
    std::set<int> ranks;
    for (const int member : resources.node().members()) {
      if (member != resources.rank() && tasks::contains(loss.ranks, member) == are_lost &&
          !communicator.membership().has_stopped(communicator.first_numbers()[member]))
        ranks.insert(member);
    }
    return ranks;
  };
  // Those that gave this rank up have stopped, and one that never joined has nothing to write.
  const bool lost_may_work = has_joined || loss.verdict.causes.silence > 0;
  if (loss.is_own || (running(false).empty() && (!lost_may_work || running(true).empty()))) return {};
  if (std::ranges::all_of(executions, [](const std::shared_ptr<Execution>& execution) {
        return !execution->is_open_to_neighbours() || execution->shut_out_neighbours();
      }))
    return {};
  std::set<int> ranks = await_ranks(
      resources, has_joined ? communicator.membership().patience() : resources.settings().timeouts.arrival,
      [&] { return running(false); });
  if (!has_joined) ranks.clear();
  if (lost_may_work)
    ranks.merge(await_ranks(resources, seconds_to_outlast_an_exit, [&] { return running(true); }));
  return ranks;
}

}  // namespace

void agree_on_loss(Resources& resources, Executions executions, const Alarm& alarm) {
  MpiTransport& transport = resources.transport();
  const Standing standing = standing_in(resources, executions);
  for (const std::shared_ptr<Execution>& execution : executions) execution->stop();
  transport.abandon();
  // A transfer that has begun needs both its ends, and senders leave once they have the verdict.
  constexpr double seconds_for_transfers = 1;
  const auto senders = [&] { return senders_to_arrays(resources); };
  await_ranks(resources, seconds_for_transfers, senders);
  resources.communicator().agree_on_loss(standing, alarm, [&] { transport.poll(); });

  std::set<int> writers = await_ranks(resources, seconds_for_transfers, senders);
  writers.merge(neighbours_at_work(resources, executions));
  if (writers.empty()) return;
  std::fprintf(stderr, "poolfft: %s. Ending the job, because %s could still write to the memory of rank %d\n",
               resources.communicator().loss()->error.what(),
               tasks::readable_ranks({writers.begin(), writers.end()}).c_str(), resources.rank());
  resources.trace().flush_quietly();
  resources.communicator().network().abort_job();
  std::_Exit(1);
}

}  // namespace poolfft::runtime
