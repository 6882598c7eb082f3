#include "runtime/recovery/backup.hpp"

#include <numeric>

namespace poolfft::runtime {
namespace {

using Kind = scheduler::Transfer::Kind;

constexpr Index chunk_bytes = Index{512} << 10;
constexpr Index chunks_in_flight = 4;

tasks::Tiling chunks_of(const Box& box, Index element_bytes) {
  if (box.empty()) return {};
  const Index points = chunk_bytes / element_bytes;
  return {box, {points / (box.shape[1] * box.shape[2]), points / box.shape[2], points}};
}

Payload within(Payload payload, const Box& box) {
  payload.block = payload.block.within(box);
  return payload;
}

}  // namespace

bool Backup::Stream::has_room() const {
  return started < std::min(chunks.size(), finished + chunks_in_flight);
}

Backup::Backup(const tasks::Problem& problem, int rank, const std::vector<int>& hosts)
    : problem_(problem), rank_(rank) {
  const auto leaves_every_host = [&](int shift) {
    for (int other = 0; other < problem.ranks(); ++other) {
      if (hosts[other] == hosts[(other + shift) % problem.ranks()]) return false;
    }
    return true;
  };
  while (shift_ < problem.ranks() && !leaves_every_host(shift_)) ++shift_;
  if (shift_ == problem.ranks()) shift_ = std::max(1, problem.ranks() / 2);
  memory_ = std::make_shared<Memory>(Memory{Mapping{largest_side(rank)}, Mapping{largest_side(partner())},
                                            Mapping{chunks_in_flight * chunk_bytes}});
}

Index Backup::largest_side(int rank) const {
  const auto bytes = [rank](const tasks::Side& side) { return side.boxes[rank].size() * side.element_bytes; };
  return std::max(bytes(problem_.input), bytes(problem_.output));
}

Index Backup::most_bytes() const { return largest_side(rank_) + largest_side(partner()); }

void Backup::prepare(bool backward, const Argument& source) {
  const tasks::Side& side = problem_.source(backward);
  source_ = {{side.boxes[rank_], source.data, side.byte_strides(rank_), source.device != nullptr},
             side.element_bytes,
             tasks::row_major,
             source.device.get()};
  own_copy_ = source.is_written ? std::optional{source_.packed_at(memory_->own.data())} : std::nullopt;
  partners_copy_ = Payload{{side.boxes[partner()]}, side.element_bytes}.packed_at(memory_->partners.data());
  outgoing_ = {chunks_of(side.boxes[rank_], side.element_bytes)};
  incoming_ = {chunks_of(side.boxes[partner()], side.element_bytes)};
  free_chunks_.resize(chunks_in_flight);
  std::iota(free_chunks_.begin(), free_chunks_.end(), 0);
  awaits_receipt_ = has_sent_receipt_ = false;
  receipts_done_ = 0;
}

bool Backup::advance(MpiTransport& transport, Recipient& call) {
  const auto start = [&](Kind kind, int peer, int tag, const Payload& payload,
                         int slot = scheduler::Transfer::no_slot) {
    transport.start(call, {.kind = kind, .peer = peer, .tag = tag, .slot = slot, .bytes = payload.bytes()},
                    payload);
  };
  if (!std::exchange(awaits_receipt_, true))
    start(Kind::fetch_receive, holder_of(rank_), MpiTransport::receipt_tag,
          Payload::of_bytes(&memory_->receipts[0], 1));
  while (incoming_.has_room())
    start(Kind::fetch_receive, partner(), MpiTransport::backup_tag,
          within(partners_copy_, incoming_.chunks.tile(incoming_.started++)));
  while (outgoing_.has_room()) {
    const Box chunk = outgoing_.chunks.tile(outgoing_.started++);
    const int slot = free_chunks_.back();
    free_chunks_.pop_back();
    const Payload part = within(source_, chunk);
    const Payload copied =
        own_copy_ ? within(*own_copy_, chunk) : part.packed_at(memory_->chunks.data() + slot * chunk_bytes);
    // If a device fails here, it does so again in the first task, which reports it.
    std::ignore = copy(part, copied);
    start(Kind::commit_send, holder_of(rank_), MpiTransport::backup_tag, copied, slot);
  }
  // A finished send may still be in a buffer that would die with its rank.
  if (incoming_.is_done() && !std::exchange(has_sent_receipt_, true))
    start(Kind::commit_send, partner(), MpiTransport::receipt_tag,
          Payload::of_bytes(&memory_->receipts[1], 1));
  return outgoing_.is_done() && receipts_done_ == 2;
}

void Backup::on_transfer_done(const scheduler::Transfer& transfer) {
  if (transfer.tag == MpiTransport::receipt_tag) {
    ++receipts_done_;
  } else {
    ++(transfer.is_send() ? outgoing_ : incoming_).finished;
    if (transfer.is_send()) free_chunks_.push_back(transfer.slot);
  }
}

// No task starts before all is sent, so until then the array is intact.
Payload Backup::own_input() const { return own_copy_ && outgoing_.is_done() ? *own_copy_ : source_; }

std::optional<Payload> Backup::partners_input() const {
  return incoming_.is_done() ? std::optional{partners_copy_} : std::nullopt;
}

}  // namespace poolfft::runtime
