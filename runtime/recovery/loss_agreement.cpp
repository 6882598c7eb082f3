#include "runtime/recovery/loss_agreement.hpp"

#include <cstdio>
#include <fstream>
#include <map>
#include <set>

#include "runtime/platform/waiting.hpp"
#include "tasks/wording.hpp"

namespace poolfft::runtime {
namespace {

bool has_exited(pid_t process) {
  std::string status;
  if (!std::getline(std::ifstream{"/proc/" + std::to_string(process) + "/stat"}, status)) return true;
  const char state = status[std::min(status.rfind(')') + 2, status.size())];
  return state == 'Z' || state == 'X';
}

class LossAgreement {
 public:
  LossAgreement(Resources& resources, std::span<const std::shared_ptr<Execution>> executions)
      : resources_(resources), transport_(resources.transport()), executions_(executions) {
    const auto oldest = std::ranges::find_if_not(executions, &Execution::is_finished);
    own_.call = transport_.calls() + 1;
    if (oldest == executions.end()) return;
    own_.call = (*oldest)->number();
    own_.has_started = (*oldest)->has_joined();
    own_.others_may_have_left = (*oldest)->call().others_may_have_left();
  }

  Loss complete(const std::optional<scheduler::Suspicion>& suspicion) {
    if (suspicion) {
      lost_.insert(suspicion->rank);
      own_.lost_rank_had_joined = suspicion->had_joined;
    }
    listen();
    if (suspicion || !transport_.failed_ranks().empty()) tell_all();
    for (const std::shared_ptr<Execution>& execution : executions_) execution->stop();
    transport_.abandon();
    await_others();
    Loss loss = conclude();
    make_arrays_safe(loss.error);
    return loss;
  }

 private:
  [[nodiscard]] bool is_given_up() const { return lost_.contains(resources_.rank()); }

  void listen() {
    lost_.insert(transport_.failed_ranks().begin(), transport_.failed_ranks().end());
    for (const auto& [peer, notice] :
         std::span{transport_.notices()}.subspan(std::exchange(heard_, transport_.notices().size()))) {
      if (lost_.contains(peer)) continue;
      lost_.insert(notice.lost.begin(), notice.lost.begin() + notice.lost_count);
      own_.lost_rank_had_joined = own_.lost_rank_had_joined && notice.lost_rank_had_joined;
      if (notice.has_stopped) answers_[peer] = notice;
    }
  }

  /// The lost ones too, since a frozen one may wake.
  void tell_all() {
    if (is_given_up()) return;
    own_.lost_count = std::min(static_cast<int>(lost_.size()), Notice::most_named);
    std::copy_n(lost_.begin(), own_.lost_count, own_.lost.begin());
    for (int peer = 0; peer < resources_.ranks(); ++peer) {
      if (peer != resources_.rank() && !is_dead(peer)) transport_.send(peer, own_);
    }
  }

  [[nodiscard]] std::vector<int> silent_ranks() const {
    std::vector<int> silent;
    for (int peer = 0; peer < resources_.ranks(); ++peer) {
      if (peer != resources_.rank() && !lost_.contains(peer) && !answers_.contains(peer))
        silent.push_back(peer);
    }
    return silent;
  }

  /// Polls until all have stopped: a transfer that has begun needs both its ends to finish.
  void await_others() {
    constexpr double least_timeout = 2;
    const double timeout = std::max(least_timeout, resources_.settings().timeouts.silence);
    const double start = now();
    for (Backoff backoff{true}; !is_given_up() && now() < start + timeout; backoff.wait()) {
      transport_.poll();
      listen();
      const bool still_receives = std::ranges::any_of(transport_.peers_that_may_write(),
                                                      [&](int peer) { return !lost_.contains(peer); });
      if (!own_.has_stopped && (!still_receives || now() > start + timeout / 2)) {
        own_.has_stopped = true;
        tell_all();
      }
      if (own_.has_stopped && silent_ranks().empty() &&
          !transport_.has_notices_for_others_than({lost_.begin(), lost_.end()}))
        return;
    }
  }

  Loss conclude() {
    const std::string timeout = tasks::readable_seconds(resources_.settings().timeouts.silence);
    if (is_given_up()) {
      return {{resources_.rank()},
              {ErrorKind::failure,
               "the other ranks have given up this one, rank " + std::to_string(resources_.rank()) +
                   ", which they had not heard from",
               {resources_.rank()}},
              true};
    }
    answers_[resources_.rank()] = own_;
    Index latest = 0;
    for (const auto& [peer, answer] : answers_) latest = std::max(latest, answer.call);
    const auto all_in_latest = [&](auto test) {
      return std::ranges::all_of(
          answers_, [&](const auto& entry) { return entry.second.call < latest || test(entry.second); });
    };
    const std::vector<int> silent = silent_ranks();
    // A silent rank is lost as well, unless it may have left the call or may not have reached it.
    const bool have_left = !silent.empty() && std::ranges::all_of(answers_, [&](const auto& entry) {
      return entry.second.call == latest && entry.second.others_may_have_left;
    });
    const bool may_be_late = all_in_latest([](const Notice& answer) { return !answer.has_started; });
    if (!have_left && !may_be_late) lost_.insert(silent.begin(), silent.end());

    const std::string cause = !own_.lost_rank_had_joined
                                  ? " did not join the call within " +
                                        tasks::readable_seconds(resources_.settings().timeouts.arrival)
                                  : " died, or sent nothing for more than " + timeout;
    const std::vector<int> ranks{lost_.begin(), lost_.end()};
    return {ranks,
            {ErrorKind::failure, tasks::readable_ranks(ranks) + cause, ranks},
            false,
            have_left ? latest : latest - 1,
            silent_ranks().empty()};
  }

  [[nodiscard]] bool is_dead(int rank) const {
    return tasks::contains(transport_.failed_ranks(), rank) ||
           (resources_.node().sees_process_of(rank) && has_exited(resources_.node().process_of(rank)));
  }

  void make_arrays_safe(const Error& error) const {
    std::set<int> writers;
    std::ranges::remove_copy_if(transport_.peers_that_may_write(), std::inserter(writers, writers.end()),
                                [&](int peer) { return is_dead(peer); });
    std::set<int> neighbours;
    for (const int member : resources_.node().members()) {
      // A rank that never joined has nothing to write, and those that gave this one up have stopped.
      const bool may_work = own_.lost_rank_had_joined && !is_given_up() && !answers_.contains(member);
      if (may_work && !is_dead(member)) neighbours.insert(member);
    }
    for (const std::shared_ptr<Execution>& execution : executions_) {
      if (!neighbours.empty() && !execution->is_finished() && execution->is_open_to_neighbours() &&
          !execution->shut_out_neighbours())
        writers.merge(neighbours);
    }
    if (writers.empty()) return;
    std::fprintf(
        stderr, "poolfft: %s. Ending the job, because %s could still write to the memory of rank %d\n",
        error.what(), tasks::readable_ranks({writers.begin(), writers.end()}).c_str(), resources_.rank());
    resources_.trace().flush_quietly();
    resources_.communicator().network().abort_job();
    std::_Exit(1);
  }

  Resources& resources_;
  MpiTransport& transport_;
  std::span<const std::shared_ptr<Execution>> executions_;
  Notice own_;
  std::set<int> lost_;
  std::map<int, Notice> answers_;
  std::size_t heard_ = 0;
};

}  // namespace

Loss agree_on_loss(Resources& resources, std::span<const std::shared_ptr<Execution>> executions,
                   const std::optional<scheduler::Suspicion>& suspicion) {
  return LossAgreement{resources, executions}.complete(suspicion);
}

}  // namespace poolfft::runtime
