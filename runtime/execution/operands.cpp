#include "runtime/execution/operands.hpp"

#include "runtime/memory/process_copy.hpp"

namespace poolfft::runtime {
namespace {

tasks::Block block_of(const Base& base, const tasks::Piece& piece) {
  return {piece.box, base.data, piece.strides, base.device != nullptr};
}

/// `there` is in that process, unless it is 0. Returns 0 or an errno.
int copy_between(pid_t process, const Payload& there, const Payload& here, bool is_from_there) {
  if (process == 0) return is_from_there ? copy(there, here) : copy(here, there);
  return copy_between_processes(process, there, here.block.data,
                                is_from_there ? CopyDirection::from_there : CopyDirection::to_there);
}

}  // namespace

Payload BoundGraph::in_message(const tasks::WaveSide& side, const tasks::Portion& portion,
                               const Box& region) const {
  Payload payload = Payload::in_message(exchange_memory + portion.offset, portion.box, region,
                                        graph().stages[side.run.stage].memory_order, side.rounding(graph()));
  payload.device = exchange_device;
  payload.block.on_device = exchange_device != nullptr;
  return payload;
}

Payload BoundGraph::in_array(const tasks::WaveSide& side, const tasks::Portion& portion,
                             const Box& region) const {
  const tasks::Value& value = graph().values[side.value(graph())];
  const tasks::Piece& piece = value.pieces[portion.piece];
  const Base& own = base(piece.rank, piece.storage);
  return {block_of(own, piece).within(region), value.element_bytes,
          graph().stages[side.run.stage].memory_order, own.device};
}

int BoundGraph::run(const scheduler::Copy& copy) const {
  const tasks::Piece& piece = graph().values[copy.side.value(graph())].pieces[copy.portion->piece];
  return copy_between(base(piece.rank, piece.storage).process, in_array(copy.side, *copy.portion, copy.box),
                      in_message(copy.side, *copy.portion, copy.box), copy.side.is_fetch);
}

Payload Operands::copy_for(const Payload& there, const tasks::Stage& stage, bool is_source, bool is_applied) {
  const Payload copy = there.packed_at(staging_ + staging_used_);
  // Transforming a fetched copy in place halves what passes through the cache.
  const bool is_in_place =
      !is_source && stage.sources.size() == 1 && stage.outputs == 1 && stage.written(region_) == region_;
  for (const Staged& fetched : source_.staged) {
    const bool serves = is_applied ? fetched.there.block.data == there.block.data && fetched.is_applied
                                   : is_in_place && fetched.here.block.box == copy.block.box &&
                                         fetched.here.block.strides == copy.block.strides;
    if (serves && fetched.here.element_bytes == copy.element_bytes) return fetched.here;
  }
  staging_used_ += copy.bytes();
  return copy;
}

void Operands::add(const BoundGraph& call, const scheduler::TaskRun& run, std::size_t place,
                   const codelets::Device* device, Operand& operand) {
  const tasks::Stage& stage = call.graph().stages[run.stage];
  const bool is_source = &operand == &source_;
  const int value = (is_source ? stage.sources : stage.destinations)[place];
  const bool is_applied = stage.is_function_array(place, is_source);
  const Box region = is_source ? region_ : stage.written(region_);
  for (const tasks::Piece& piece : call.pool().pieces(value, run.home, region)) {
    if (intersection(piece.box, region).empty()) continue;
    const Base& base = call.base(piece.rank, piece.storage);
    tasks::Block block = block_of(base, piece).within(region);
    const Index element_bytes = call.graph().values[value].element_bytes;
    if (is_applied) block.box = stage.operation.destination_region(block.box);
    const bool is_strided =
        block.box.shape[tasks::x_axis] > 1 && block.strides[tasks::x_axis] != element_bytes;
    if (base.process != 0 || (base.device != nullptr && base.device != device) ||
        (is_applied && device == nullptr && is_strided)) {
      const Payload there{block, element_bytes,
                          is_applied && base.process == 0 ? tasks::row_major
                                                          : tasks::order_of(block.box.shape, block.strides),
                          base.device};
      const Staged staged{base.process, there, copy_for(there, stage, is_source, is_applied), is_applied};
      operand.staged.push_back(staged);
      block = staged.here.block;
    }
    operand.blocks.push_back(block);
  }
  staging_used_ = tasks::round_up(staging_used_, scheduler::cache_line_bytes);
}

void Operands::add_buffered(const BoundGraph& call, const tasks::WaveSide& side,
                            std::span<const tasks::Portion> portions, const codelets::Device* device) {
  const tasks::Stage& stage = call.graph().stages[side.run.stage];
  const Box region = side.is_fetch ? region_ : stage.written(region_);
  Operand& operand = side.is_fetch ? source_ : destination_;
  for (const tasks::Portion& portion : portions) {
    if (intersection(portion.box, region).empty()) continue;
    const Payload there = call.in_message(side, portion, region);
    const bool is_copied = stage.rounded_width > 0 || (there.device != nullptr && there.device != device);
    if (is_copied) operand.staged.push_back({0, there, copy_for(there, stage, side.is_fetch, false)});
    operand.blocks.push_back(is_copied ? operand.staged.back().here.block : there.block);
  }
}

void Operands::locate(const BoundGraph& call, const scheduler::Claim& claim, const codelets::Device* device) {
  const tasks::Stage& stage = call.graph().stages[claim.run.stage];
  region_ = call.pool().region(claim.run);
  staging_used_ = bytes_copied_ = 0;
  for (Operand* operand : {&source_, &destination_}) {
    operand->blocks.clear();
    operand->staged.clear();
  }
  for (std::size_t place = 0; place < stage.sources.size(); ++place)
    add(call, claim.run, place, device, source_);
  for (std::size_t place = 0; place < stage.destinations.size(); ++place)
    add(call, claim.run, place, device, destination_);
  if (claim.slot == scheduler::Claim::no_wave) return;

  const scheduler::Wave& wave = call.dispatcher->waves()[claim.slot];
  add_buffered(call, {claim.run, call.pool().rank(), true}, wave.fetches.portions, device);
  add_buffered(call, {claim.run, call.pool().rank(), false}, wave.commits.portions, device);
}

int Operands::transfer(const Operand& operand) {
  for (const auto& [process, there, here, is_applied] : operand.staged) {
    if (const int error = copy_between(process, there, here, &operand == &source_)) return error;
    if (there.rounding.width == 0) bytes_copied_ += here.bytes();
  }
  return 0;
}

int Operands::fetch() { return transfer(source_); }

int Operands::commit() { return transfer(destination_); }

}  // namespace poolfft::runtime
