// An execution as the transport sees it: where the scheduler's transfers lie in memory.
#include <algorithm>

#include "runtime/execution/execution.hpp"
#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {

void Execution::send(int peer, const scheduler::Message& message) {
  resources_.transport().send(*this, peer, message);
}

std::byte* Execution::memory_of_opening(const scheduler::Transfer& transfer) {
  if (transfer.slot != scheduler::Transfer::no_slot)
    return bound_.exchange_memory + transfer.offset - scheduler::vote_bytes;
  const Index room = scheduler::vote_bytes + tasks::opening_capacity(resources_.ranks());
  if (!spare_openings_)
    spare_openings_ = std::make_shared_for_overwrite<std::byte[]>(room * resources_.ranks());
  return spare_openings_.get() + room * (transfer.is_send() ? resources_.rank() : transfer.peer);
}

void Execution::start(const scheduler::Transfer& transfer) {
  if (!transfer.is_opening) {
    return resources_.transport().start(
        *this, transfer, Payload::of_bytes(bound_.exchange_memory + transfer.offset, transfer.bytes));
  }
  std::byte* const memory = memory_of_opening(transfer);
  // Empty openings share one copy of the vote, which MPI may be reading.
  const std::span vote = std::as_bytes(std::span{&call_->own_vote(), 1});
  if (transfer.is_send() && !std::equal(vote.begin(), vote.end(), memory)) std::ranges::copy(vote, memory);
  const Index data_bytes = transfer.is_send() ? transfer.bytes : tasks::opening_capacity(resources_.ranks());
  resources_.transport().start(*this, transfer,
                               Payload::of_bytes(memory, scheduler::vote_bytes + data_bytes));
}

/// A request to a frozen rank would keep the caller's array from the host for ever. So MPI sees one only
/// where no rank is ever given up. It would copy a device's strided data row by row.
bool Execution::start_in_array(const scheduler::Transfer& transfer, const tasks::WaveSide& side,
                               const tasks::Portion& portion) {
  const tasks::Graph& graph = bound_.graph();
  const tasks::Piece& piece = graph.values[side.value(graph)].pieces[portion.piece];
  if (piece.rank != resources_.rank()) return false;
  const Payload payload = bound_.in_array(side, portion, portion.box);
  const bool is_callers = static_cast<int>(piece.storage) < graph.arguments;
  const bool suits =
      (payload.device == nullptr || payload.device == bound_.exchange_device) &&
      tasks::is_one_range(graph, side, portion) &&
      (!is_callers || (resources_.settings().timeouts.silence == 0 && !compiled_.options_.is_resilient));
  if (suits) resources_.transport().start(*this, transfer, payload, is_callers);
  return suits;
}

int Execution::new_tag(int peer) { return resources_.transport().new_tag(peer); }

void Execution::on_message(int peer, const scheduler::Message& message) {
  call_->on_message(peer, message, now());
}

void Execution::on_transfer_done(const scheduler::Transfer& transfer) {
  if (phase_ == Phase::prologue) return request_.prologue->on_transfer_done(transfer);
  call_->on_transfer_done(
      transfer,
      transfer.is_opening ? reinterpret_cast<const scheduler::Vote*>(memory_of_opening(transfer)) : nullptr);
}

}  // namespace poolfft::runtime
