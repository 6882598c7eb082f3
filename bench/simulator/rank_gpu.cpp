// A rank whose arrays lie on a GPU. Its calling thread only queues tasks and copies, and goes on polling.
#include "bench/simulator/rank.hpp"

namespace poolfft::simulator {
namespace {

bool lies_as_planned(const tasks::Stage& stage, const tasks::Piece& piece, const Box& box,
                     Index element_bytes) {
  const tasks::AxisOrder& order = stage.memory_order;
  const Index3 dense = tasks::dense_strides_in(order, box.shape, element_bytes);
  return (stage.operation.transforms(order[2]) || !stage.operation.transforms(order[1])) &&
         std::ranges::all_of(
             order, [&](int axis) { return box.shape[axis] == 1 || piece.strides[axis] == dense[axis]; });
}

}  // namespace

Gpu::Part Rank::reach(int owner, Index bytes, bool is_read) {
  if (owner == number_) return {Gpu::Part::Place::own, bytes};
  world_.load_of(statistics_.node)
      .count_between_gpus(is_read ? owner : number_, is_read ? number_ : owner, bytes);
  return {Gpu::Part::Place::neighbour, bytes};
}

std::vector<Gpu::Part> Rank::parts_of(const scheduler::Claim& claim, bool is_source) {
  const tasks::Stage& stage = setup_.graph.stages[claim.run.stage];
  const Box region = is_source ? pool_.region(claim.run) : stage.written(pool_.region(claim.run));
  const int value = is_source ? stage.source() : stage.destination();
  const Index element_bytes = setup_.graph.values[value].element_bytes;
  std::vector<Gpu::Part> parts;
  for (const tasks::Piece& piece : pool_.pieces(value, claim.run.home, region)) {
    const Box box = intersection(piece.box, region);
    if (box.empty()) continue;
    parts.push_back(reach(piece.rank, box.size() * element_bytes, is_source));
    parts.back().is_dense = lies_as_planned(stage, piece, box, element_bytes);
  }
  if (claim.slot == scheduler::Claim::no_wave) return parts;
  const scheduler::Wave& wave = dispatcher_.waves()[claim.slot];
  for (const tasks::Portion& portion : (is_source ? wave.fetches : wave.commits).portions) {
    const Box box = intersection(portion.box, region);
    if (!box.empty()) parts.push_back({Gpu::Part::Place::message, box.size() * element_bytes});
  }
  return parts;
}

bool Rank::queue_on_gpu(double time) {
  const auto is_task = [](const auto& entry) { return entry.second.claim.copy == nullptr; };
  if (std::ranges::count_if(queued_, is_task) >= runtime::StartedTasks::enough &&
      dispatcher_.copies().is_empty())
    return false;
  const std::optional<scheduler::Claim> claim = dispatcher_.claim(0);
  if (!claim) return false;
  clock_.set(time);
  Task task{*claim};
  Gpu::Times times;
  if (const scheduler::Copy* const copy = claim->copy) {
    const int owner = setup_.graph.values[copy->side.value(setup_.graph)].pieces[copy->portion->piece].rank;
    times = gpu_->run_copy(reach(owner, copy->bytes(setup_.graph), copy->side.is_fetch), copy->side.is_fetch,
                           time);
  } else {
    task.fate = injector_.start_task(0, *claim);
    times =
        gpu_->run_task(setup_.graph.stages[claim->run.stage], pool_.region(claim->run),
                       parts_of(*claim, true), parts_of(*claim, false), task.fate.slowdown, clock_.time());
  }
  task.start = times.start;
  queued_[++last_queued_] = task;
  world_.add({times.end, Occurrence::Kind::task_ends, number_, last_queued_});
  caller_time_ = times.queued;
  return true;
}

}  // namespace poolfft::simulator
