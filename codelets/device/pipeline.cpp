#include "codelets/device/pipeline.hpp"

#include <bit>

#include "codelets/device/blocks.hpp"
#include "codelets/device/host_pieces.hpp"
#include "codelets/device/line_passes.hpp"

namespace poolfft::codelets::device {
namespace {

using tasks::Operation;

constexpr Index mebibyte = Index{1} << 20;

Index3 smallest_chunk(const Operation& operation) {
  Index3 shape{1, 1, 1};
  for (const tasks::Step& step : operation.steps) shape[step.axis] = step.source_length();
  return shape;
}

/// Of up to `count` smallest chunks. It grows along the fastest axes first, which keeps the rows of a copy
/// long.
Index3 grown_chunk(const CodeletCall& call, Index count) {
  Index3 shape = smallest_chunk(call.operation);
  for (int place = 2; place >= 0; --place) {
    const int axis = call.memory_order[place];
    if (call.operation.transforms(axis)) continue;
    const Index extent = call.region.shape[axis];
    // Even parts, since the last one costs as much arithmetic as any.
    shape[axis] = tasks::divide_up(extent, tasks::divide_up(extent, std::max<Index>(count, 1)));
    count /= extent;
  }
  return shape;
}

/// Nothing overlaps the first copy in and the last copy out, so a region with host memory is cut into many
/// chunks. Each must still be worth its dozen calls.
Index wished_chunk_bytes(const CodeletCall& call) {
  if (!has_host_memory(call.source) && !has_host_memory(call.destination))
    return 256 * mebibyte / LinePasses::expansion(call.operation);
  const Index share = call.region.size() * call.operation.source_element_bytes() / 16;
  return std::bit_floor<std::uint64_t>(std::clamp(share, 2 * mebibyte, 32 * mebibyte));
}

/// A chunk's result replaces it in its slot. Only a copy has no scratch between them, and puts them side by
/// side.
struct SlotLayout {
  Index result_offset = 0;
  Index bytes = 0;

  SlotLayout(const Operation& operation, const Index3& shape, bool uploads, bool downloads) {
    const Box chunk{{}, shape};
    const Index arriving = uploads ? chunk.size() * operation.source_element_bytes() : 0;
    const Index leaving =
        downloads ? operation.destination_region(chunk).size() * operation.destination_element_bytes() : 0;
    if (operation.steps.empty()) result_offset = arriving;
    bytes = std::max(arriving, result_offset + leaving);
  }
};

class Pipeline {
 public:
  /// Fails with ENOMEM where chunks of this shape do not fit.
  Pipeline(Workspace& workspace, const CodeletCall& call, const Index3& shape)
      : workspace_(workspace),
        backend_(workspace.context().backend()),
        call_(call),
        chunks_(call.region, shape, call.memory_order),
        layout_(call.operation, shape, has_host_memory(call.source), has_host_memory(call.destination)),
        sizes_(sizes_that_fit(shape)),
        passes_(workspace, call, shape) {
    sizes_[Workspace::fft_work] = passes_.fft_work_bytes();
    workspace.reserve(sizes_);
  }

  void run() {
    const Index count = chunks_.size();
    const int first = is_in_series() ? workspace_.next_slot : 0;
    const auto slot_of = [&](Index number) { return static_cast<int>((first + number) % Workspace::slots); };
    for (Index number = 0; number < count + Workspace::slots; ++number) {
      if (number >= Workspace::slots) retire(slot_of(number));
      if (number < count) launch(slot_of(number), chunks_.tile(number));
      // One step behind, so that the next chunk is on its way while the first is checked.
      if (number > 0 && number <= count) download(slot_of(number - 1));
    }
    if (!is_in_series()) return;
    workspace_.next_slot = slot_of(count);
    // A worker that claimed its next region any sooner would take more than its share.
    workspace_.events(slot_of(count - 1)).computed->wait();
  }

 private:
  /// Its chunks go on round the slots from where the last call's ended. Nothing follows a whole grid.
  [[nodiscard]] bool is_in_series() const {
    return call_.stage != nullptr && call_.operation.steps.size() < 3;
  }

  /// Checked before the plans are made, which takes long.
  [[nodiscard]] Workspace::Sizes sizes_that_fit(const Index3& shape) const {
    Workspace::Sizes sizes = LinePasses::scratch_sizes(backend_, call_.operation, shape);
    std::fill_n(&sizes[Workspace::first_slot],
                is_in_series() ? Workspace::slots : std::min<Index>(chunks_.size(), Workspace::slots),
                layout_.bytes);
    workspace_.require_room(sizes);
    return sizes;
  }

  void launch(int slot, const Box& chunk) {
    const Operation& operation = call_.operation;
    const Workspace::Events& events = workspace_.events(slot);
    HostPieces& output = outputs_[slot];
    input_.assign(workspace_, slot, 0, call_.source, chunk, operation.source_element_bytes());
    output.assign(workspace_, slot, layout_.result_offset, call_.destination,
                  operation.destination_region(chunk), operation.destination_element_bytes());
    call_.outcome.bytes_copied += input_.bytes() + output.bytes();

    if (input_.bytes() > 0) {
      // The slot's last chunk, which may be an earlier call's, need not have left yet.
      input_.uses_staging() ? events.downloaded->wait()
                            : events.downloaded->hold(backend_.queue(Lane::upload));
      input_.pack(call_.stage);
      input_.upload(backend_, backend_.queue(Lane::upload));
      events.uploaded->record(backend_.queue(Lane::upload));
      events.uploaded->hold(call_.queue);
    } else if (layout_.bytes > 0) {
      events.downloaded->hold(call_.queue);
    }
    // The arithmetic would wait for them anyway. Should it fail, CUDA could no longer tell that they had
    // ended.
    if (call_.stage != nullptr && workspace_.regions_stored < workspace_.regions_started) {
      workspace_.context().last_enqueued().wait();
      workspace_.regions_stored = workspace_.regions_started;
    }
    if (std::ranges::any_of(call_.destination, &tasks::Block::on_device)) call_.outcome.has_committed = true;
    passes_.run(chunk, input_.on_device(), output.on_device());
    if (layout_.bytes > 0) events.computed->record(call_.queue);
  }

  void download(int slot) {
    if (layout_.bytes == 0) return;
    const Workspace::Events& events = workspace_.events(slot);
    if (outputs_[slot].has_direct_transfers() && !call_.outcome.has_committed) {
      // A device reports its errors late. Up to here, another worker can still do the task.
      if (call_.is_awaited) events.computed->wait();
      call_.outcome.has_committed = true;
    }
    events.computed->hold(backend_.queue(Lane::download));
    outputs_[slot].download(backend_, backend_.queue(Lane::download));
    events.downloaded->record(backend_.queue(Lane::download));
  }

  /// All later work in the call's queue comes after the slot's chunk.
  void retire(int slot) {
    if (layout_.bytes == 0) return;
    Event& downloaded = *workspace_.events(slot).downloaded;
    if (!outputs_[slot].uses_staging()) return downloaded.hold(call_.queue);
    downloaded.wait();
    call_.outcome.has_committed = true;
    outputs_[slot].unpack(call_.stage);
  }

  Workspace& workspace_;
  Backend& backend_;
  const CodeletCall& call_;
  tasks::Tiling chunks_;
  SlotLayout layout_;
  Workspace::Sizes sizes_;
  LinePasses passes_;
  HostPieces input_;
  std::array<HostPieces, Workspace::slots> outputs_;
};

Pipeline largest_pipeline(Workspace& workspace, const CodeletCall& call) {
  const Index smallest = smallest_chunk(call.operation).product();
  Index count = wished_chunk_bytes(call) / (smallest * call.operation.source_element_bytes());
  while (true) {
    const Index3 shape = grown_chunk(call, count);
    try {
      return {workspace, call, shape};
    } catch (const std::system_error& error) {
      count = shape.product() / smallest / 2;
      if (error.code() != std::errc::not_enough_memory || count == 0) throw;
    }
  }
}

}  // namespace

Workspace::Sizes least_sizes(const Backend& backend, const Operation& operation) {
  const Index3 shape = smallest_chunk(operation);
  Workspace::Sizes sizes = LinePasses::scratch_sizes(backend, operation, shape);
  std::fill_n(&sizes[Workspace::first_slot], operation.steps.size() == 3 ? 1 : Workspace::slots,
              SlotLayout{operation, shape, true, true}.bytes);
  return sizes;
}

void run_in_chunks(Workspace& workspace, const CodeletCall& call) { largest_pipeline(workspace, call).run(); }

}  // namespace poolfft::codelets::device
