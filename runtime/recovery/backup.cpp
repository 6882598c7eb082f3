#include "runtime/recovery/backup.hpp"

#include <numeric>

#include "runtime/recovery/keepers.hpp"

namespace poolfft::runtime {
namespace {

using Kind = scheduler::Transfer::Kind;

constexpr Index chunk_bytes = Index{512} << 10;
constexpr std::size_t chunks_in_flight = 4;

Payload within(Payload payload, const Box& box) {
  payload.block = payload.block.within(box);
  return payload;
}

/// The machines, or on a single one the nodes that a setting pretends.
std::vector<int> failure_domains(const Resources& resources) {
  std::vector<int> nodes = resources.hosts();
  const int pretended = resources.settings().ranks_per_node;
  if (pretended == 0 || std::ranges::max(nodes) != std::ranges::min(nodes)) return nodes;
  for (int rank = 0; rank < resources.ranks(); ++rank)
    nodes[rank] = resources.communicator().first_numbers()[rank] / pretended;
  return nodes;
}

}  // namespace

void Backup::Stream::add(std::size_t array, const Box& box, Index element_bytes) {
  if (box.empty()) return;
  const Index points = chunk_bytes / element_bytes;
  const tasks::Tiling tiles{box, {points / (box.shape[1] * box.shape[2]), points / box.shape[2], points}};
  for (Index tile = 0; tile < tiles.size(); ++tile) chunks.emplace_back(array, tiles.tile(tile));
}

bool Backup::Stream::has_room() const {
  return started < std::min(chunks.size(), finished + chunks_in_flight);
}

Backup::Backup(Resources& resources)
    : holders_{resources.rank()},
      memory_(std::make_shared<Memory>(Memory{{}, Mapping{chunks_in_flight * chunk_bytes}})) {
  const std::vector<int> keepers = choose_keepers(failure_domains(resources));
  streams_.push_back({keepers[resources.rank()]});
  for (int rank = 0; rank < resources.ranks(); ++rank) {
    if (keepers[rank] != resources.rank()) continue;
    holders_.push_back(rank);
    streams_.push_back({rank});
  }
  clear();
}

Index Backup::bytes_for(const tasks::Side& side) const {
  Index points = 0;
  for (const int rank : holders_) points += side.boxes[rank].size();
  return points * side.element_bytes;
}

void Backup::provide(std::size_t array, const tasks::Side& side) {
  if (memory_->copies.size() == array) memory_->copies.emplace_back(holders_.size());
  for (std::size_t holder = 0; holder < holders_.size(); ++holder) {
    const Index bytes = side.boxes[holders_[holder]].size() * side.element_bytes;
    if (Mapping& copy = memory_->copies[array][holder]; copy.bytes() < bytes) copy = Mapping{bytes};
  }
}

Payload Backup::copy_of(std::size_t array, std::size_t holder) const {
  return Payload{{arrays_[array].boxes[holders_[holder]]}, arrays_[array].source.element_bytes}.packed_at(
      memory_->copies[array][holder].data());
}

void Backup::clear() {
  arrays_.clear();
  signature_ = 0;
  for (Stream& stream : streams_) stream = {stream.peer};
  free_chunks_.resize(chunks_in_flight);
  std::iota(free_chunks_.begin(), free_chunks_.end(), 0);
  receipts_done_ = 0;
  is_detached_ = false;
}

void Backup::add(const tasks::Side& side, const Argument& array) {
  const int rank = holders_[0];
  provide(arrays_.size(), side);
  for (std::size_t holder = 0; holder < holders_.size(); ++holder)
    streams_[holder].add(arrays_.size(), side.boxes[holders_[holder]], side.element_bytes);
  arrays_.push_back({side.boxes,
                     {{side.boxes[rank], array.data, side.byte_strides(rank), array.device != nullptr},
                      side.element_bytes,
                      tasks::row_major,
                      array.device.get()},
                     array.is_written});
  signature_ = scheduler::Random{signature_}.split(side.element_bytes).next();
}

bool Backup::advance(MpiTransport& transport, Recipient& call) {
  const auto start = [&](Kind kind, int peer, int tag, const Payload& payload,
                         int slot = scheduler::Transfer::no_slot) {
    transport.start(call, {.kind = kind, .peer = peer, .tag = tag, .slot = slot, .bytes = payload.bytes()},
                    payload);
  };
  for (std::size_t ward = 1; ward < streams_.size(); ++ward) {
    Stream& incoming = streams_[ward];
    while (incoming.has_room()) {
      const auto& [array, chunk] = incoming.chunks[incoming.started++];
      start(Kind::fetch_receive, incoming.peer, MpiTransport::backup_tag,
            within(copy_of(array, ward), chunk));
    }
    // A finished send may still be in a buffer that would die with its rank.
    if (incoming.is_done() && !std::exchange(incoming.has_started_receipt, true))
      start(Kind::commit_send, incoming.peer, MpiTransport::receipt_tag,
            Payload::of_bytes(&memory_->receipts[1], 1));
  }
  Stream& outgoing = streams_[0];
  if (!std::exchange(outgoing.has_started_receipt, true))
    start(Kind::fetch_receive, outgoing.peer, MpiTransport::receipt_tag,
          Payload::of_bytes(&memory_->receipts[0], 1));
  while (outgoing.has_room()) {
    const auto& [array, chunk] = outgoing.chunks[outgoing.started++];
    const int slot = free_chunks_.back();
    free_chunks_.pop_back();
    const Payload part = within(arrays_[array].source, chunk);
    const Payload copied = arrays_[array].has_own_copy
                               ? within(copy_of(array, 0), chunk)
                               : part.packed_at(memory_->chunks.data() + slot * chunk_bytes);
    // If a device fails here, it does so again in the first task, which reports it.
    std::ignore = copy(part, copied);
    start(Kind::commit_send, outgoing.peer, MpiTransport::backup_tag, copied, slot);
  }
  return outgoing.is_done() && receipts_done_ == streams_.size();
}

void Backup::on_transfer_done(const scheduler::Transfer& transfer) {
  if (transfer.tag == MpiTransport::receipt_tag) {
    ++receipts_done_;
  } else if (transfer.is_send()) {
    ++streams_[0].finished;
    free_chunks_.push_back(transfer.slot);
  } else {
    ++std::ranges::find(streams_.begin() + 1, streams_.end(), transfer.peer, &Stream::peer)->finished;
  }
}

// No task starts before all is sent, so what has not been is intact.
void Backup::detach() {
  is_detached_ = true;
  for (const auto& [array, chunk] : std::span{streams_[0].chunks}.subspan(streams_[0].started)) {
    if (arrays_[array].has_own_copy)
      std::ignore = copy(within(arrays_[array].source, chunk), within(copy_of(array, 0), chunk));
  }
}

std::vector<Backup::Part> Backup::parts_of(std::size_t array) const {
  const bool is_copied = arrays_[array].has_own_copy && (is_detached_ || streams_[0].is_done());
  std::vector<Part> parts{{holders_[0], is_copied ? copy_of(array, 0) : arrays_[array].source}};
  for (std::size_t ward = 1; ward < streams_.size(); ++ward) {
    if (streams_[ward].is_done()) parts.push_back({holders_[ward], copy_of(array, ward)});
  }
  return parts;
}

}  // namespace poolfft::runtime
