#include "runtime/transport/mpi_transport.hpp"

#include <cerrno>
#include <cstddef>
#include <cstring>

#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {
namespace {

constexpr int control_tag = 0;
constexpr int first_transfer_tag = 4;

constexpr Index room_for_buffers = Index{24} << 20;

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

MpiTransport::MpiTransport(const Communicator& communicator, bool synchronous_sends, Injector& injector,
                           Trace& trace)
    : communicator_(communicator),
      synchronous_sends_(synchronous_sends),
      injector_(injector),
      trace_(trace),
      tags_(communicator.size()) {}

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
  return first_transfer_tag + 2 * tags_[peer].take() + (communicator_.rank() < peer ? 0 : 1);
}

void MpiTransport::release_tag(int peer, int tag) { tags_[peer].release((tag - first_transfer_tag) / 2); }

template <class Body>
MpiTransport::Item MpiTransport::wrap(int peer, Index call, std::size_t kind, const Body& body) {
  if (spare_envelopes_.empty()) spare_envelopes_.push_back(&stores_->envelopes.emplace_back());
  Envelope* const envelope = spare_envelopes_.back();
  spare_envelopes_.pop_back();
  envelope->call = call;
  envelope->kind = kind;
  std::memcpy(envelope->body.data(), &body, sizeof body);
  return {nullptr,
          {scheduler::Transfer::Kind::commit_send, peer, {.tag = control_tag}},
          Payload::of_bytes(envelope, offsetof(Envelope, body) + sizeof body),
          envelope};
}

void MpiTransport::send(Recipient& call, int peer, const scheduler::Message& message) {
  Item item =
      std::visit([&](const auto& body) { return wrap(peer, call.number_, message.index(), body); }, message);
  item.call = &call;
  call.sent_.control_messages += 1;
  call.sent_.control_bytes += item.wire.bytes();
  dispatch(item);
}

void MpiTransport::send(int peer, const Notice& notice) { post(wrap(peer, 0, 0, notice)); }

void MpiTransport::start(Recipient& call, const scheduler::Transfer& transfer, const Payload& payload,
                         Exposure exposure) {
  Item item{&call, transfer, payload};
  item.started_at = trace_.is_on() ? now() : 0;
  const bool is_unreachable =
      payload.device != nullptr && (payload.device->description().kind != codelets::DeviceKind::cuda ||
                                    !communicator_.network().takes_cuda_pointers());
  if (is_unreachable || exposure == Exposure::never) {
    item.buffer = stores_->buffers.take(payload.bytes(), INT64_MAX, payload.device);
    // The call fails, but its peers still wait for this transfer.
    if (item.buffer == nullptr) item.error = ENOMEM;
    if (item.buffer == nullptr && is_unreachable)
      item.wire.block = {payload.block.box, stores_->sink.data(), {}};
  } else if (exposure == Exposure::avoided && payload.device == nullptr) {
    item.buffer = stores_->buffers.take(payload.bytes(), room_for_buffers, nullptr);
  }
  if (item.buffer != nullptr) {
    item.behind_buffer = payload;
    item.wire = payload.packed_at(item.buffer->memory.data());
    if (transfer.is_send()) item.error = copy(payload, item.wire);
  }
  item.is_synchronous = transfer.uses_buffer() && tags_[transfer.peer].is_scarce();
  item.exposes_array = exposure != Exposure::direct && item.buffer == nullptr;
  if (transfer.is_send()) {
    call.sent_.messages += 1;
    call.sent_.bytes += payload.bytes();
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
  const Mode mode = !transfer.is_send()                         ? Mode::receive
                    : synchronous_sends_ || item.is_synchronous ? Mode::synchronous_send
                                                                : Mode::send;
  if (!communicator_.network().start(mode, transfer.peer, transfer.portion.tag, item.wire))
    return note_failure(transfer.peer);
  items_.push_back(item);
}

void MpiTransport::note_failure(int peer) {
  std::vector<int> ranks = communicator_.network().failed_ranks();
  if (peer != Network::Arrival::unknown_peer) ranks.push_back(peer);
  std::ranges::copy_if(ranks, std::back_inserter(failed_),
                       [&](int rank) { return !tasks::contains(failed_, rank); });
}

bool MpiTransport::deliver(int peer, const Envelope& envelope) {
  if (envelope.call == 0) {
    std::memcpy(static_cast<void*>(&notices_.emplace_back(peer, Notice{}).second), envelope.body.data(),
                sizeof(Notice));
    return true;
  }
  const auto call = std::ranges::find(open_, envelope.call, &Recipient::number_);
  if (call != open_.end()) (*call)->on_message(peer, decode(envelope.kind, envelope.body.data()));
  return envelope.call <= calls_;
}

bool MpiTransport::receive_messages() {
  bool any =
      std::erase_if(for_later_calls_, [&](const auto& kept) { return deliver(kept.first, kept.second); }) > 0;
  for (Envelope envelope;; any = true) {
    const auto [state, peer] =
        communicator_.network().receive(control_tag, std::as_writable_bytes(std::span{&envelope, 1}));
    if (state == Network::State::failed) note_failure(peer);
    if (state != Network::State::done) return any;
    if (!deliver(peer, envelope)) for_later_calls_.emplace_back(peer, envelope);
  }
}

void MpiTransport::finish(const Item& item) {
  if (item.envelope != nullptr) spare_envelopes_.push_back(item.envelope);
  if (item.buffer != nullptr) item.buffer->is_used = false;
  if (item.call == nullptr) return;
  --item.call->in_flight_;
  if (item.envelope != nullptr) return;
  const scheduler::Transfer& transfer = item.transfer;
  if (transfer.uses_buffer() && transfer.portion.tag >= first_transfer_tag) {
    if (transfer.is_send() && !item.is_synchronous) {
      item.call->unconfirmed_.emplace_back(transfer.peer, transfer.portion.tag);
    } else {
      release_tag(transfer.peer, transfer.portion.tag);
    }
  }
  const int error =
      item.buffer != nullptr && !transfer.is_send() ? copy(item.wire, item.behind_buffer) : item.error;
  if (trace_.is_on()) {
    const char* const name = transfer.portion.tag < first_transfer_tag ? "backup" : transfer.name();
    trace_.add_transfer(name, item.started_at, now(), item.call->number_, transfer.peer, item.wire.bytes());
  }
  item.call->on_transfer_done(transfer, error);
}

MpiTransport::Progress MpiTransport::complete_requests() {
  Progress progress;
  for (const auto& [request, has_failed] : communicator_.network().test_requests()) {
    Item done = std::exchange(items_[request], Item{items_.back()});
    items_.pop_back();
    if (has_failed) {
      note_failure(done.transfer.peer);
      done.call = nullptr;
    }
    progress.any = true;
    if (done.envelope == nullptr) progress.bytes_transferred += done.wire.bytes();
    finish(done);
  }
  return progress;
}

MpiTransport::Progress MpiTransport::poll() {
  if (communicator_.size() == 1) return {};
  while (!held_back_.empty() && held_back_.begin()->first <= now())
    post(held_back_.extract(held_back_.begin()).mapped());
  // Probes report no failure.
  constexpr unsigned polls_between_looks = 256;
  if (++polls_ % polls_between_looks == 0) note_failure();
  const bool received = receive_messages();
  Progress progress = complete_requests();
  progress.any = progress.any || received;
  return progress;
}

void MpiTransport::abandon() {
  open_.clear();
  held_back_.clear();
  keep_for_ever(stores_);
  for (std::size_t index = 0; index < items_.size(); ++index) {
    items_[index].call = nullptr;
    if (!items_[index].transfer.is_send()) communicator_.network().cancel(index);
  }
}

bool MpiTransport::has_notices_for_others_than(const std::vector<int>& ranks) const {
  return std::ranges::any_of(items_, [&](const Item& item) {
    return item.envelope != nullptr && item.envelope->call == 0 &&
           !tasks::contains(ranks, item.transfer.peer);
  });
}

std::vector<int> MpiTransport::peers_that_may_write() const {
  std::vector<int> peers;
  for (const Item& item : items_) {
    if (item.exposes_array && !item.transfer.is_send()) peers.push_back(item.transfer.peer);
  }
  return peers;
}

}  // namespace poolfft::runtime
