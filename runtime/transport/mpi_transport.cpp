#include "runtime/transport/mpi_transport.hpp"

#include <cstddef>
#include <cstring>

#include "runtime/platform/waiting.hpp"
#include "scheduler/protocol/exchange_plan.hpp"

namespace poolfft::runtime {
namespace {

constexpr int control_tag = 0;
constexpr int first_transfer_tag = 4;
constexpr int turns = 32;
constexpr int first_pooled_tag = first_transfer_tag + turns * scheduler::planned_tags;
static_assert(first_pooled_tag + 2 * TagPool::capacity < 32767);

template <std::size_t Kind = 0>
scheduler::Message decode(std::uint64_t kind, const std::byte* body) {
  if constexpr (Kind + 1 < std::variant_size_v<scheduler::Message>) {
    if (kind != Kind) return decode<Kind + 1>(kind, body);
  }
  std::variant_alternative_t<Kind, scheduler::Message> message;
  static_assert(std::is_trivially_copyable_v<decltype(message)>);
  std::memcpy(&message, body, sizeof message);
  return message;
}

}  // namespace

MpiTransport::MpiTransport(const Communicator& communicator, Node& node, bool synchronous_sends,
                           Injector& injector, Trace& trace)
    : communicator_(communicator),
      synchronous_sends_(synchronous_sends),
      injector_(injector),
      trace_(trace),
      tags_(communicator.size()),
      inboxes_(communicator.size()) {
  if (node.nodes() == communicator.size()) return;
  inbox_memory_ = node.allocate(sizeof(Inbox<Letter>));
  for (std::size_t part = 0; part < node.size() && inbox_memory_->id != 0; ++part)
    inboxes_[node.members()[part]] = reinterpret_cast<Inbox<Letter>*>(inbox_memory_->parts[part].data());
}

MpiTransport::~MpiTransport() {
  if (!items_.empty()) keep_for_ever(envelopes_);
}

void MpiTransport::open(Recipient& call) {
  call.number_ = injector_.begin_call();
  if (communicator_.size() == 1) return;
  calls_ = call.number_;
  open_.push_back(&call);
}

void MpiTransport::close(Recipient& call) {
  if (communicator_.size() > 1) std::erase(open_, &call);
  for (const auto& [peer, tag] : call.unconfirmed_) release_tag(peer, tag);
}

int MpiTransport::new_tag(int peer) {
  return first_pooled_tag + 2 * tags_[peer].take() + (communicator_.rank() < peer ? 0 : 1);
}

void MpiTransport::release_tag(int peer, int tag) { tags_[peer].release((tag - first_pooled_tag) / 2); }

int MpiTransport::first_planned_tag(const Recipient& call) {
  return first_transfer_tag + static_cast<int>(call.number_ % turns) * scheduler::planned_tags;
}

bool MpiTransport::shares_planned_tags(const Recipient& call) const {
  return std::ranges::any_of(open_, [&](const Recipient* other) {
    return other != &call && first_planned_tag(*other) == first_planned_tag(call);
  });
}

template <class Body>
MpiTransport::Item MpiTransport::wrap(int peer, Index call, std::size_t kind, const Body& body) {
  if (spare_envelopes_.empty()) spare_envelopes_.push_back(&envelopes_->emplace_back());
  Envelope* const envelope = spare_envelopes_.back();
  spare_envelopes_.pop_back();
  envelope->call = call;
  envelope->kind = kind;
  std::memcpy(envelope->body.data(), &body, sizeof body);
  return {nullptr,
          {scheduler::Transfer::Kind::commit_send, peer, control_tag},
          Payload::of_bytes(envelope, offsetof(Envelope, body) + sizeof body),
          envelope};
}

void MpiTransport::send(Recipient& call, int peer, const scheduler::Message& message) {
  Item item =
      std::visit([&](const auto& body) { return wrap(peer, call.number_, message.index(), body); }, message);
  item.call = &call;
  if (post_to_inbox(item)) return spare_envelopes_.push_back(item.envelope);
  call.sent_.control_messages += 1;
  call.sent_.control_bytes += item.wire.bytes();
  const auto* heartbeat = std::get_if<scheduler::Heartbeat>(&message);
  if (heartbeat == nullptr || heartbeat->serial > 0) return dispatch(item);
  // Its peer may have left the call, so nobody waits for it to arrive.
  item.call = nullptr;
  communicator_.network().keep_for_ever();
  post(item);
}

bool MpiTransport::post_to_inbox(const Item& item) {
  Inbox<Letter>* const inbox = inboxes_[item.transfer.peer];
  return inbox != nullptr && inbox->post([&](Letter& letter) {
    letter.sender = communicator_.rank();
    std::memcpy(static_cast<void*>(&letter.envelope), item.envelope, item.wire.bytes());
  });
}

void MpiTransport::start(Recipient& call, const scheduler::Transfer& transfer, const Payload& payload,
                         bool is_callers) {
  Item item{&call, transfer, payload};
  item.started_at = trace_.is_on() ? now() : 0;
  item.is_synchronous =
      transfer.is_of_own_wave() && transfer.tag >= first_pooled_tag && tags_[transfer.peer].is_scarce();
  item.exposes_array = is_callers;
  if (transfer.is_send()) {
    const bool is_vote_alone = transfer.is_opening && transfer.bytes == 0;
    (is_vote_alone ? call.sent_.control_messages : call.sent_.messages) += 1;
    call.sent_.bytes += transfer.bytes;
    call.sent_.control_bytes += transfer.is_opening ? scheduler::vote_bytes : 0;
  }
  dispatch(item);
}

void MpiTransport::dispatch(const Item& item) {
  ++item.call->in_flight_;
  if (!injector_.is_idle() && item.transfer.is_send()) {
    const double time = now();
    const double departure =
        injector_.departure(item.transfer.peer, item.envelope != nullptr ? 0 : item.wire.bytes(), time);
    if (departure > time) return void(held_back_.emplace(departure, item));
  }
  post(item);
}

void MpiTransport::post(const Item& item) {
  using Mode = Network::Mode;
  const scheduler::Transfer& transfer = item.transfer;
  const Mode mode = !transfer.is_send() ? Mode::receive
                    : (synchronous_sends_ && item.call != nullptr) || item.is_synchronous
                        ? Mode::synchronous_send
                        : Mode::send;
  if (!communicator_.network().start(mode, transfer.peer, transfer.tag, item.wire))
    return note_failure(transfer.peer, item.call != nullptr);
  items_.push_back(item);
}

void MpiTransport::note_failure(int peer, bool is_needed) {
  has_failed_ = has_failed_ || is_needed;
  std::vector<int> ranks = communicator_.network().failed_ranks();
  if (peer != Network::Arrival::unknown_peer) ranks.push_back(peer);
  for (const int rank : ranks) communicator_.membership().note_death(communicator_.first_numbers()[rank]);
}

bool MpiTransport::deliver(int peer, const Envelope& envelope) {
  const auto call = std::ranges::find(open_, envelope.call, &Recipient::number_);
  if (call != open_.end()) (*call)->on_message(peer, decode(envelope.kind, envelope.body.data()));
  return envelope.call <= calls_;
}

void MpiTransport::accept(int peer, const Envelope& envelope) {
  if (!deliver(peer, envelope)) for_later_calls_.emplace_back(peer, envelope);
}

bool MpiTransport::receive_messages() {
  bool any =
      std::erase_if(for_later_calls_, [&](const auto& kept) { return deliver(kept.first, kept.second); }) > 0;
  if (Inbox<Letter>* const inbox = inboxes_[communicator_.rank()])
    any = inbox->collect([&](const Letter& letter) { accept(letter.sender, letter.envelope); }) || any;
  // Each call of MPI's goes through all its connections.
  constexpr unsigned polls_between_probes = 16;
  if (!open_.empty() && std::ranges::none_of(open_, &Recipient::expects_messages) &&
      polls_ % polls_between_probes != 0)
    return any;
  for (Envelope envelope;; any = true) {
    const auto [state, peer] =
        communicator_.network().receive(control_tag, std::as_writable_bytes(std::span{&envelope, 1}));
    if (state == Network::State::failed) note_failure(peer, peer != Network::Arrival::unknown_peer);
    if (state != Network::State::done) return any;
    accept(peer, envelope);
  }
}

void MpiTransport::finish(const Item& item) {
  if (item.envelope != nullptr) spare_envelopes_.push_back(item.envelope);

  if (item.call == nullptr) return;
  --item.call->in_flight_;
  if (item.envelope != nullptr) return;
  const scheduler::Transfer& transfer = item.transfer;
  if (transfer.is_of_own_wave() && transfer.tag >= first_pooled_tag) {
    if (transfer.is_send() && !item.is_synchronous) {
      item.call->unconfirmed_.emplace_back(transfer.peer, transfer.tag);
    } else {
      release_tag(transfer.peer, transfer.tag);
    }
  }
  if (trace_.is_on()) {
    const char* const name = transfer.tag < first_transfer_tag ? "backup" : transfer.name();
    trace_.add_transfer(name, item.started_at, now(), item.call->number_, transfer.peer, transfer.bytes);
  }
  item.call->on_transfer_done(transfer);
}

MpiTransport::Progress MpiTransport::complete_requests() {
  Progress progress;
  for (const auto& [request, has_failed] : communicator_.network().test_requests()) {
    Item done = std::exchange(items_[request], Item{items_.back()});
    items_.pop_back();
    if (has_failed) {
      note_failure(done.transfer.peer, done.call != nullptr);
      done.call = nullptr;
    }
    progress.any = true;
    progress.bytes_transferred += done.transfer.bytes;
    finish(done);
  }
  return progress;
}

MpiTransport::Progress MpiTransport::poll() {
  if (communicator_.size() == 1) return {};
  while (!held_back_.empty() && held_back_.begin()->first <= now())
    post(held_back_.extract(held_back_.begin()).mapped());
  ++polls_;
  const bool received = receive_messages();
  Progress progress = complete_requests();
  progress.any = progress.any || received;
  return progress;
}

void MpiTransport::abandon() {
  open_.clear();
  held_back_.clear();
  keep_for_ever(envelopes_);
  for (std::size_t index = 0; index < items_.size(); ++index) {
    items_[index].call = nullptr;
    if (!items_[index].transfer.is_send()) communicator_.network().cancel(index);
  }
}

std::vector<int> MpiTransport::peers_that_may_write() const {
  std::vector<int> peers;
  for (const Item& item : items_) {
    if (item.exposes_array && !item.transfer.is_send()) peers.push_back(item.transfer.peer);
  }
  return peers;
}

}  // namespace poolfft::runtime
