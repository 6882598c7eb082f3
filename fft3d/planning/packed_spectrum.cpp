#include "fft3d/planning/packed_spectrum.hpp"

#include "tasks/packing.hpp"

namespace poolfft::detail {
namespace {

/// For lists of any lengths.
template <class T>
std::vector<std::vector<T>> lists_of_all(std::vector<T> own, const runtime::Communicator& communicator) {
  const std::vector<std::size_t> sizes = communicator.all_gather(own.size());
  own.resize(std::max<std::size_t>(1, std::ranges::max(sizes)));
  const std::vector<T> all = communicator.all_gather(std::span<const T>{own});
  std::vector<std::vector<T>> lists;
  for (const std::size_t size : sizes) {
    const T* const first = all.data() + lists.size() * own.size();
    lists.emplace_back(first, first + size);
  }
  return lists;
}

tasks::Packing pack_lists(const tasks::Problem& problem, const ModeList& list,
                          const runtime::Communicator& communicator) {
  const Index3& shape = problem.input.shape;
  tasks::ListedModes modes;
  communicator.together([&] {
    if (list.size < 0 || (list.size > 0 && list.data == nullptr))
      throw Error(ErrorKind::argument, "the list of modes is a null pointer, or has a negative length");
    modes.own = tasks::checked_modes(shape, problem.real, {list.data, static_cast<std::size_t>(list.size)});
  });
  modes.sticks = lists_of_all(tasks::sticks_of(modes.own), communicator);
  for (const Index3& mode : modes.own) modes.highest_z = std::max(modes.highest_z, std::abs(mode[0]));
  modes.highest_z = std::ranges::max(communicator.all_gather(modes.highest_z));
  if (problem.real) {
    for (const std::vector<Index3>& some :
         lists_of_all(tasks::modes_with_mirrors(shape, modes.own), communicator))
      modes.with_mirrors.insert(modes.with_mirrors.end(), some.begin(), some.end());
  }
  return tasks::pack_list(shape, problem.real, std::move(modes), communicator.rank());
}

}  // namespace

void pack_spectrum(tasks::Problem& problem, const PlanOptions& options,
                   const runtime::Communicator& communicator) {
  const Index3& shape = problem.input.shape;
  const std::optional<Sphere>& sphere = options.sphere;
  problem.packing = std::make_shared<const tasks::Packing>(
      sphere ? tasks::pack_sphere(shape, problem.real, {sphere->cutoff, sphere->shift, sphere->basis},
                                  communicator.rank(), communicator.size())
             : pack_lists(problem, options.mode_list.value(), communicator));
  tasks::Side& output = problem.output;
  output.boxes = problem.packing->mode_boxes;
  output.shape = {1, 1, 0};
  for (int rank = 0; rank < problem.ranks(); ++rank) {
    output.shape[2] += output.boxes[rank].size();
    output.strides[rank] = dense_strides(output.boxes[rank].shape);
  }
  using enum tasks::LineKind;
  problem.steps = {tasks::Step{0, forward, shape[0], 0, 1}, tasks::Step{1, forward, shape[1], 0, 1},
                   tasks::Step{2, problem.real ? real_to_complex : forward, shape[2], 0,
                               std::ssize(problem.packing->sticks)}};
}

}  // namespace poolfft::detail
