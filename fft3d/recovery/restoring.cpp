#include "fft3d/recovery/restoring.hpp"

#include <set>

#include "fft3d/recovery/succession.hpp"
#include "tasks/builder.hpp"

namespace poolfft::detail {
namespace {

void run_copy(const Blueprint& plan, tasks::Value from, const tasks::Side& to,
              std::vector<runtime::Argument> arrays, void* stream) {
  runtime::Context& context = plan.context();
  std::optional<runtime::CompiledGraph> compiled;
  without_host(context, [&] {
    const std::shared_ptr<codelets::Device> device = runtime::device_of(arrays);
    const bool on_device = !context.communicator().all_of(device == nullptr);
    tasks::Tuning tuning = plan.tuning(on_device, true);
    tuning.tolerance = 0;
    tasks::Graph graph = tasks::build_copy(
        std::move(from), tasks::callers_value(to, tasks::Storage::destination),
        to.element_bytes == 4 ? tasks::Precision::float32 : tasks::Precision::float64, tuning);
    arrays.resize(graph.arguments);
    compiled.emplace(context, std::vector{std::move(graph)},
                     runtime::CompiledGraph::Options{1, on_device, true, false, device});
  });
  context.loop().run(*compiled, {.arrays = std::move(arrays), .nodes = {{}}, .stream = stream});
}

/// Of a rank's own part and then its wards'. The destination lies between the first two.
tasks::Storage storage_of_part(std::size_t part) {
  return tasks::Storage{part == 0 ? 0 : static_cast<int>(part) + 1};
}

}  // namespace

void restore(const Blueprint& plan, const runtime::Backup& backup, std::size_t array, const Distributed& to,
             const Error& loss, const std::string& what, void* stream) {
  const runtime::Communicator& communicator = plan.context().communicator();
  const std::vector<runtime::Backup::Part> parts = backup.parts_of(array);
  const tasks::Layout& boxes = backup.boxes_of(array);
  struct Holding {
    int owner = -1;
    Index3 strides;
  };
  const std::size_t most_parts = std::ranges::max(communicator.all_gather(parts.size()));
  std::vector<Holding> own(most_parts);
  std::vector<runtime::Argument> arrays(most_parts + 1);
  arrays[static_cast<int>(tasks::Storage::destination)] = to.array;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const tasks::Block& block = parts[part].values.block;
    own[part] = {parts[part].rank, block.strides};
    if (!block.box.empty())
      arrays[static_cast<int>(storage_of_part(part))] = {
          block.data, {}, false, codelets::device_holding(block.data)};
  }
  const std::vector<Holding> holdings = communicator.all_gather(std::span<const Holding>{own});

  tasks::Value pieces{tasks::Storage::source, to.side.element_bytes};
  std::set<int> missing;
  for (int owner = 0; owner < std::ssize(boxes); ++owner) {
    if (!boxes[owner].empty()) missing.insert(owner);
  }
  for (std::size_t part = 0; part < most_parts; ++part) {
    for (int rank = 0; rank < communicator.size(); ++rank) {
      const auto& [owner, strides] = holdings[rank * most_parts + part];
      if (part == 0) pieces.owners.push_back(boxes[owner]);
      if (missing.erase(owner) > 0)
        pieces.pieces.push_back({rank, boxes[owner], storage_of_part(part), strides});
    }
  }
  if (!missing.empty()) {
    throw Error(ErrorKind::failure,
                std::string{loss.what()} + ", and no survivor has a copy of " + what + " of rank " +
                    std::to_string(*missing.begin()),
                loss.ranks());
  }
  std::ranges::stable_sort(pieces.pieces, {}, &tasks::Piece::rank);
  run_copy(plan, std::move(pieces), to.side, std::move(arrays), stream);
}

void copy_between(const Blueprint& plan, const Distributed& from, const Distributed& to, void* stream) {
  if (std::ranges::all_of(to.side.boxes, &Box::empty)) return;
  run_copy(plan, tasks::callers_value(from.side, tasks::Storage::source), to.side, {from.array, to.array},
           stream);
}

}  // namespace poolfft::detail
