#include "runtime/transport/membership.hpp"

#include <cstring>
#include <numeric>

#include "runtime/memory/mapping.hpp"
#include "runtime/platform/liveness.hpp"
#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {
namespace {

/// A rank that takes longer is in the host's code, or frozen. It takes over the verdict when it comes.
constexpr double seconds_for_an_answer = 0.5;
constexpr double least_patience = 2;

}  // namespace

void Causes::merge(const Causes& other) {
  death = death || other.death;
  silence = std::max(silence, other.silence);
  lateness = std::max(lateness, other.lateness);
}

Membership::Membership(std::unique_ptr<Network> network, std::vector<pid_t> processes)
    : network_(std::move(network)),
      processes_(std::move(processes)),
      self_(network_->rank()),
      members_(network_->size()),
      inbox_(sizeof(Header) + members_.size() * sizeof(int)) {
  std::iota(members_.begin(), members_.end(), 0);
  for (const int rank : others()) {
    if (processes_[rank] != 0) neighbours_.push_back(rank);
  }
}

Membership::~Membership() {
  keep_for_ever(sent_);
  if (verdict_ || origin_.is_inherited()) network_->keep_for_ever();
}

double Membership::patience() const {
  return timeouts_.silence > 0 ? std::max(least_patience, timeouts_.silence) : 0;
}

std::vector<int> Membership::others() const {
  std::vector<int> ranks;
  for (const int rank : members_) {
    if (rank != self_ && !lost_.contains(rank)) ranks.push_back(rank);
  }
  return ranks;
}

void Membership::look(double time) {
  constexpr double seconds_between_looks = 5e-3;
  if (time - looked_at_ < seconds_between_looks) return;
  looked_at_ = time;
  listen();
  // A process that ends in the ordinary way is soon followed by this one, which then has nothing to tell.
  if (untold_.empty() || time - deaths_[untold_[0]] < seconds_to_outlast_an_exit) return;
  std::vector<int> elsewhere = others();
  std::erase_if(elsewhere, [&](int rank) { return processes_[rank] != 0; });
  send({{}, {untold_.begin(), untold_.end()}}, elsewhere);
  untold_.clear();
}

void Membership::note_death(int rank) {
  if (std::ranges::binary_search(members_, rank)) deaths_.try_emplace(rank, now());
}

void Membership::check_processes() {
  constexpr double seconds_between_checks = 20e-3;
  constexpr std::size_t checked_at_once = 16;
  if (now() - checked_at_ < seconds_between_checks) return;
  checked_at_ = now();
  for (std::size_t count = std::min(checked_at_once, neighbours_.size()); count > 0; --count) {
    const int rank = neighbours_[next_neighbour_++ % neighbours_.size()];
    if (deaths_.contains(rank) || !has_exited(processes_[rank])) continue;
    note_death(rank);
    untold_.push_back(rank);
  }
}

// Deaths come first, so that what a rank sent before it ended is read before its death counts.
void Membership::listen() {
  check_processes();
  for (const int rank : network_->failed_ranks()) note_death(rank);
  for (const Network::Ended& ended : network_->test_requests()) {
    addressees_[ended.request] = addressees_.back();
    addressees_.pop_back();
  }
  for (Network::Arrival arrival; (arrival = network_->receive(tag, inbox_)).state == Network::State::done;) {
    Letter letter;
    std::memcpy(static_cast<void*>(&letter.header), inbox_.data(), sizeof(Header));
    const auto* const ranks = reinterpret_cast<const int*>(inbox_.data() + sizeof(Header));
    letter.ranks = {ranks, ranks + letter.header.ranks};
    read(arrival.peer, letter);
  }
}

void Membership::read(int sender, const Letter& letter) {
  const Header& header = letter.header;
  if (lost_.contains(sender)) return;
  unheard_.erase(sender);
  if (header.kind == Header::Kind::death) {
    for (const int rank : letter.ranks) note_death(rank);
  } else if (header.kind == Header::Kind::refusal) {
    refused_epoch_ = std::max(refused_epoch_, header.epoch);
  } else if (header.epoch > epoch_) {
    for_later_epochs_.emplace_back(sender, letter);
  } else if (header.epoch == epoch_ && header.kind == Header::Kind::ready) {
    purposes_[sender] = header.purpose;
    if (verdict_ || std::ranges::includes(lost_, letter.ranks)) return;
    // Ranks that were cut off from each other have come to different verdicts.
    lost_.insert(letter.ranks.begin(), letter.ranks.end());
    causes_.merge({.silence = seconds_for_an_answer});
    is_alarmed_ = true;
  } else if (header.epoch == epoch_) {
    is_alarmed_ = true;
    stopped_.insert(sender);
    if (verdict_) return;
    if (header.kind == Header::Kind::verdict) {
      verdict_ = header.verdict;
      std::erase_if(lost_, [&](int rank) { return std::ranges::binary_search(members_, rank); });
    }
    lost_.insert(letter.ranks.begin(), letter.ranks.end());
    causes_.merge(header.verdict.causes);
    reports_[sender] = letter;
  }
}

void Membership::send(const Letter& letter, const std::vector<int>& ranks) {
  if (ranks.empty()) return;
  network_->keep_for_ever();
  if (!sent_) sent_ = std::make_shared<std::deque<std::vector<std::byte>>>();
  Header header = letter.header;
  header.ranks = static_cast<int>(letter.ranks.size());
  std::vector<std::byte>& bytes = sent_->emplace_back(sizeof header + letter.ranks.size() * sizeof(int));
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(letter.ranks, reinterpret_cast<int*>(bytes.data() + sizeof header));
  for (const int rank : ranks) {
    if (rank != self_ && !deaths_.contains(rank) &&
        network_->start(Network::Mode::send, rank, tag, Payload::of_bytes(bytes.data(), std::ssize(bytes))))
      addressees_.push_back(rank);
  }
}

/// To the lost ones too, since a frozen one may wake.
void Membership::send_to_members(Header header) {
  header.epoch = std::max(header.epoch, epoch_);
  send({header, lost_}, members_);
}

/// The host may make no further MPI call for a long time.
void Membership::flush() {
  const auto is_awaited = [&](int rank) { return !lost_.contains(rank) && !deaths_.contains(rank); };
  AttendedTime waited;
  for (Backoff backoff{true};
       std::ranges::any_of(addressees_, is_awaited) && waited() < seconds_for_an_answer; backoff.wait())
    listen();
}

void Membership::refuse(int epoch) {
  refused_epoch_ = epoch;
  send_to_members({.kind = Header::Kind::refusal, .epoch = epoch});
}

bool Membership::agrees(int rank) const {
  const Letter& report = reports_.at(rank);
  return report.ranks == lost_ && report.header.verdict.causes == causes_ && !report.header.calls_roll;
}

std::optional<Verdict> Membership::conclude(bool has_heard_all, bool has_waited_long) const {
  Verdict verdict{causes_};
  std::vector<Header> answers;
  Index latest = 0;
  for (const auto& [rank, report] : reports_) {
    if (lost_.contains(rank)) continue;
    answers.push_back(report.header);
    latest = std::max(latest, report.header.standing.call);
    verdict.commits = std::max(verdict.commits, report.header.verdict.commits);
  }
  bool has_landed = false;
  bool has_joined = false;
  bool silent_ones_may_have_left = !has_heard_all;
  for (const Header& answer : answers) {
    const bool is_in_latest = answer.standing.call == latest;
    has_landed = has_landed || (is_in_latest && answer.standing.has_landed);
    has_joined = has_joined || (is_in_latest && answer.standing.has_joined);
    silent_ones_may_have_left =
        silent_ones_may_have_left && is_in_latest && answer.standing.has_voted && answer.call_recovers;
  }
  if (!has_landed && silent_ones_may_have_left && !has_waited_long) return std::nullopt;
  const bool is_whole = has_landed || silent_ones_may_have_left;
  verdict.last_whole_call = is_whole ? latest : latest - 1;
  verdict.all_are_in_call = has_joined && !is_whole;
  return verdict;
}

void Membership::agree(const Standing& standing, const Alarm& alarm, const std::function<void()>& meanwhile) {
  listen();
  // Whoever has not come may itself be waiting for a third rank, so all are asked before any is given up.
  bool calls_roll = !is_alarmed_ && alarm.suspicion && !alarm.suspicion->had_joined;
  if (!verdict_ && alarm.suspicion && alarm.suspicion->had_joined &&
      !stopped_.contains(alarm.suspicion->rank)) {
    lost_.insert(alarm.suspicion->rank);
    causes_.merge({.silence = alarm.seconds});
  }
  const auto holds_others = [](const auto& report) { return report.second.header.standing.holds_others; };
  AttendedTime waited;
  AttendedTime unchanged;
  for (Backoff backoff{true}; !verdict_ && !is_expelled(); backoff.wait(), meanwhile(), listen()) {
    const double seconds = waited();
    const double seconds_unchanged = unchanged();
    for (const auto& [rank, time] : deaths_) causes_.death = lost_.insert(rank).second || causes_.death;
    std::vector<int> silent;
    std::vector<int> dissenting;
    for (const int rank : others()) {
      if (!reports_.contains(rank)) silent.push_back(rank);
      if (reports_.contains(rank) && !agrees(rank)) dissenting.push_back(rank);
    }
    if (calls_roll &&
        (silent.empty() || seconds > std::clamp(alarm.seconds, seconds_for_an_answer, least_patience))) {
      calls_roll = false;
      const bool is_explained = std::ranges::any_of(members_, [&](int rank) { return lost_.contains(rank); });
      if (silent.empty() && !is_explained && alarm.suspicion->rank >= 0) silent = {alarm.suspicion->rank};
      if (!silent.empty() || !is_explained) causes_.merge({.lateness = alarm.seconds});
      lost_.insert(silent.begin(), silent.end());
    } else if (const auto own = reports_.find(self_); own == reports_.end() || own->second.ranks != lost_ ||
                                                      own->second.header.verdict.causes != causes_ ||
                                                      own->second.header.calls_roll != calls_roll) {
      const Header report{Header::Kind::report, epoch_,    {.causes = causes_, .commits = commits_}, standing,
                          call_recovers_,       calls_roll};
      reports_[self_] = {report, lost_};
      send_to_members(report);
      unchanged = {};
    } else if (!dissenting.empty()) {
      if (patience() == 0 || seconds_unchanged < patience() + least_patience) continue;
      lost_.insert(dissenting.begin(), dissenting.end());
      causes_.merge({.silence = timeouts_.silence});
    } else if (!silent.empty() && causes_.silence > 0 && std::ranges::any_of(reports_, holds_others)) {
      // One rank's silence may be that of its whole node.
      if (seconds > patience()) lost_.insert(silent.begin(), silent.end());
    } else if (!calls_roll && (silent.empty() || seconds > seconds_for_an_answer)) {
      verdict_ = conclude(silent.empty(), seconds > std::max(least_patience, timeouts_.silence));
    }
  }
  if (!verdict_) verdict_ = Verdict{causes_};
  all_causes_.merge(verdict_->causes);
  if (is_expelled()) return;
  send_to_members({.kind = Header::Kind::verdict, .verdict = *verdict_});
  if (!call_recovers_) refuse(epoch_ + 1);
  flush();
}

void Membership::begin_epoch() {
  ++epoch_;
  const auto is_lost = [&](int rank) { return lost_.contains(rank); };
  // Without a verdict, these are accusations that the others have not heard yet.
  if (verdict_) std::erase_if(members_, is_lost);
  const auto is_gone = [&](int rank) { return !std::ranges::binary_search(members_, rank); };
  std::erase_if(neighbours_, is_gone);
  std::erase_if(untold_, is_gone);
  std::erase_if(deaths_, [&](const auto& death) { return is_gone(death.first); });
  unheard_.clear();
  for (const int rank : others()) {
    if (verdict_ && (verdict_->all_are_in_call || verdict_->causes.silence > 0) && !stopped_.contains(rank))
      unheard_.insert(rank);
  }
  has_network_ = false;
  is_alarmed_ = std::ranges::any_of(members_, is_lost);
  commits_ = 0;
  if (verdict_) causes_ = {};
  verdict_.reset();
  reports_.clear();
  stopped_.clear();
  purposes_.clear();
  for (const auto& [sender, letter] : std::exchange(for_later_epochs_, {})) read(sender, letter);
}

/// A death does not end it, so that under ULFM all survivors go on to shrink.
Membership::Meeting Membership::meet(Index purpose, double& limit) {
  const auto is_refused = [&] {
    return purpose != for_state &&
           (refused_epoch_ >= epoch_ ||
            std::ranges::any_of(purposes_, [&](const auto& theirs) { return theirs.second != purpose; }));
  };
  const auto has_come = [&](int rank) {
    return deaths_.contains(rank) || (purposes_.contains(rank) && purposes_[rank] == purpose);
  };
  if (!is_refused()) send_to_members({.kind = Header::Kind::ready, .purpose = purpose});
  AttendedTime waited;
  for (Backoff backoff{true}; !is_refused(); backoff.wait(), listen()) {
    if (is_alarmed_) return Meeting::alarmed;
    if (std::ranges::all_of(others(), has_come)) return Meeting::complete;
    const double seconds = waited();
    if (patience() > 0 && seconds > patience() && !std::ranges::all_of(unheard_, has_come))
      limit = patience();
    if (limit > 0 && seconds > limit) return Meeting::timed_out;
  }
  refuse(epoch_);
  flush();
  return Meeting::refused;
}

std::unique_ptr<Network> Membership::regroup(Index purpose) {
  constexpr int most_attempts_without_a_loss = 2;
  for (int attempts = 0; !is_expelled() && attempts < most_attempts_without_a_loss;) {
    const bool all_are_near = purpose != for_state && verdict_ && verdict_->all_are_in_call;
    double limit = all_are_near            ? patience()
                   : timeouts_.arrival > 0 ? std::max(least_patience, timeouts_.arrival)
                                           : 0;
    if (verdict_ || has_network_) begin_epoch();
    Meeting meeting = meet(purpose, limit);
    if (meeting == Meeting::refused) return nullptr;
    if (meeting == Meeting::complete) {
      limit = patience();
      AttendedTime waited;
      const auto goes_on = [&](bool bears_deaths) {
        listen();
        if (limit > 0 && waited() > limit) meeting = Meeting::timed_out;
        return meeting == Meeting::complete &&
               (bears_deaths ? !causes_.has_timeout() : !is_alarmed_ && deaths_.empty());
      };
      std::unique_ptr<Network> network = network_->among(
          {members_, epoch_, all_causes_.death, all_causes_.has_timeout(), 2 * limit, goes_on});
      has_network_ = network != nullptr;
      if (network) return network;
    }
    const std::size_t lost_before = network_->size() - members_.size();
    agree({.has_joined = meeting == Meeting::complete},
          meeting == Meeting::timed_out ? Alarm{scheduler::Suspicion{-1, false}, limit} : Alarm{}, [] {});
    attempts = lost_.size() > lost_before ? 0 : attempts + 1;
  }
  return nullptr;
}

}  // namespace poolfft::runtime
