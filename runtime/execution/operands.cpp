#include "runtime/execution/operands.hpp"

#include "runtime/memory/process_copy.hpp"

namespace poolfft::runtime {
namespace {

tasks::Block block_of(const Base& base, const tasks::Piece& piece) {
  return {piece.box, base.data, piece.strides, base.device != nullptr};
}

}  // namespace

Payload BoundGraph::payload_of(const scheduler::Transfer& transfer) const {
  const tasks::Stage& stage = graph().stages[transfer.portion.stage];
  const tasks::Value& value = transfer.is_fetch() ? graph().source_of(stage) : graph().destination_of(stage);
  const tasks::Piece& piece = value.pieces[transfer.portion.piece];
  if (transfer.uses_buffer()) {
    return Payload{{transfer.portion.box}, value.element_bytes, stage.memory_order}.packed_at(
        wave_memory + transfer.slot * wave_slot_bytes + transfer.offset);
  }
  const Base& own = base(piece.rank, piece.storage);
  return {block_of(own, piece).within(transfer.portion.box), value.element_bytes, stage.memory_order,
          own.device};
}

Payload Operands::copy_for(const Payload& there, const tasks::Stage& stage, bool is_source) {
  const Payload copy = there.packed_at(staging_ + staging_used_);
  for (const Staged& fetched : std::span{source_.staged}.first(
           is_source && stage.action != tasks::Action::apply ? 0 : source_.staged.size())) {
    // Transforming a fetched copy in place halves what passes through the cache.
    const bool serves = stage.action == tasks::Action::apply
                            ? fetched.there.block.data == there.block.data
                            : fetched.here.block.box == copy.block.box &&
                                  fetched.here.block.strides == copy.block.strides &&
                                  stage.written(region_) == region_;
    if (serves && fetched.here.element_bytes == copy.element_bytes) return fetched.here;
  }
  staging_used_ += copy.bytes();
  return copy;
}

void Operands::add(const BoundGraph& call, const tasks::Stage& stage, int value,
                   const codelets::Device* device, Operand& operand) {
  const bool is_source = &operand == &source_;
  const Box region = is_source ? region_ : stage.written(region_);
  for (const tasks::Piece& piece : call.pool().pieces(value)) {
    if (intersection(piece.box, region).empty()) continue;
    const Base& base = call.base(piece.rank, piece.storage);
    tasks::Block block = block_of(base, piece).within(region);
    const Index element_bytes = call.graph().values[value].element_bytes;
    const bool is_applied = stage.action == tasks::Action::apply;
    if (base.process != 0 || (base.device != nullptr && base.device != device) ||
        (is_applied && device == nullptr && !piece.has_contiguous_rows(element_bytes))) {
      const Payload there{block, element_bytes,
                          is_applied && base.process == 0 ? tasks::row_major
                                                          : tasks::order_of(block.box.shape, block.strides),
                          base.device};
      const Staged staged{base.process, there, copy_for(there, stage, is_source)};
      operand.staged.push_back(staged);
      block = staged.here.block;
    }
    operand.blocks.push_back(block);
  }
  staging_used_ = tasks::round_up(staging_used_, scheduler::cache_line_bytes);
}

void Operands::locate(const BoundGraph& call, const scheduler::Claim& claim, const codelets::Device* device) {
  const tasks::Stage& stage = call.graph().stages[claim.run.stage];
  region_ = call.pool().region(claim.run);
  staging_used_ = bytes_copied_ = 0;
  for (Operand* operand : {&source_, &destination_}) {
    operand->blocks.clear();
    operand->staged.clear();
  }
  for (const int value : stage.sources) add(call, stage, value, device, source_);
  for (const int value : stage.destinations) add(call, stage, value, device, destination_);
  if (claim.slot == scheduler::Claim::no_wave) return;

  const auto add_buffered = [&](const std::vector<scheduler::Transfer>& transfers, const Box& region,
                                Operand& operand) {
    for (const scheduler::Transfer& transfer : transfers) {
      if (!intersection(transfer.portion.box, region).empty())
        operand.blocks.push_back(call.payload_of(transfer).block.within(region));
    }
  };
  const scheduler::Wave& wave = call.dispatcher->waves()[claim.slot];
  add_buffered(wave.fetches, region_, source_);
  add_buffered(wave.commits, stage.written(region_), destination_);
}

int Operands::transfer(const Operand& operand) {
  const bool fetches = &operand == &source_;
  for (const auto& [process, there, here] : operand.staged) {
    const int error =
        process == 0 ? (fetches ? copy(there, here) : copy(here, there))
                     : copy_between_processes(process, there.block, here.block.data, here.element_bytes,
                                              fetches ? CopyDirection::from_there : CopyDirection::to_there);
    if (error != 0) return error;
    bytes_copied_ += here.bytes();
  }
  return 0;
}

int Operands::fetch() { return transfer(source_); }

int Operands::commit() { return transfer(destination_); }

}  // namespace poolfft::runtime
