#include "scheduler/protocol/failure_detector.hpp"

#include <utility>

namespace poolfft::scheduler {

FailureDetector::FailureDetector(int rank, int ranks, const Timeouts& timeouts, double now)
    : is_alone_(ranks == 1),
      watcher_((rank + 1) % ranks),
      watched_((rank + ranks - 1) % ranks),
      timeouts_(timeouts),
      last_heartbeat_(now),
      last_look_(now),
      last_heard_(now) {}

void FailureDetector::hear(int peer, const Message& message, double now) {
  if (peer != watched_) return;
  has_joined_ = true;
  last_heard_ = now;
  if (const auto* leave = std::get_if<Leave>(&message)) heartbeats_promised_ = leave->heartbeats;
  if (const auto* heartbeat = std::get_if<Heartbeat>(&message);
      heartbeat != nullptr && heartbeat->serial > 0) {
    ++heartbeats_heard_;
    if (heartbeat->serial > latest_heartbeat_.serial) latest_heartbeat_ = *heartbeat;
  }
}

void FailureDetector::heartbeat(double now, Messenger& messenger) {
  if (is_alone_ || has_sent_leave_) return;
  last_heartbeat_ = now;
  messenger.send(watcher_, Heartbeat{++heartbeats_sent_, is_away_});
}

std::optional<Suspicion> FailureDetector::keep(double now, Messenger& messenger) {
  if (timeouts_.silence > 0 && !is_away_ && now - last_heartbeat_ > timeouts_.silence / 4)
    heartbeat(now, messenger);
  const bool is_present = has_joined_ && !latest_heartbeat_.is_away;
  const double limit = is_present ? timeouts_.silence : timeouts_.arrival;
  // Time in which this rank did not listen, perhaps because it was frozen itself, is not the other's silence.
  const double deaf = now - std::exchange(last_look_, now);
  if (deaf > limit / 4) last_heard_ = std::min(now, last_heard_ + deaf);
  if (is_released() || limit == 0 || now - last_heard_ <= limit) return std::nullopt;
  return Suspicion{watched_, is_present};
}

void FailureDetector::set_away(bool is_away, double now, Messenger& messenger) {
  if (std::exchange(is_away_, is_away) != is_away) heartbeat(now, messenger);
}

void FailureDetector::send_leave(Messenger& messenger) {
  if (!std::exchange(has_sent_leave_, true) && !is_alone_) messenger.send(watcher_, Leave{heartbeats_sent_});
}

void PartnerDetector::note_that_all_have_joined(double now) {
  if (!std::exchange(have_all_joined_, true)) since_ = now;
}

std::optional<Suspicion> PartnerDetector::keep(double now, Messenger& messenger,
                                               const std::function<bool(int)>& is_awaited) {
  if (timeouts_.silence > 0 && now - last_heartbeat_ > timeouts_.silence / 4) {
    last_heartbeat_ = now;
    for (int step = 1; step < ranks_; ++step) messenger.send((rank_ + step) % ranks_, Heartbeat{});
  }
  const auto [shorter, longer] = std::minmax(timeouts_.silence, timeouts_.arrival);
  const double least = shorter > 0 ? shorter : longer;
  if (now - std::exchange(last_look_, now) > least / 4) since_ = now;
  if (least == 0 || now - since_ <= least) return std::nullopt;
  for (int peer = 0; peer < ranks_; ++peer) {
    const auto heard = last_heard_.find(peer);
    const bool has_joined = have_all_joined_ || heard != last_heard_.end();
    const double limit = has_joined ? timeouts_.silence : timeouts_.arrival;
    const double silence = now - (heard != last_heard_.end() ? std::max(since_, heard->second) : since_);
    if (peer != rank_ && limit > 0 && silence > limit && is_awaited(peer)) return Suspicion{peer, has_joined};
  }
  return std::nullopt;
}

}  // namespace poolfft::scheduler
