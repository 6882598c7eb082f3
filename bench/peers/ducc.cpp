// ducc, on threads of its own. It has no planning.
#include <fmt/core.h>

#include "bench/harness/element_type.hpp"
#include "bench/peers/ducc_transforms.hpp"
#include "bench/peers/layout_peer.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {

std::unique_ptr<Contender> make_ducc(const Arena& arena) {
  const Problem& problem = arena.problem;
  const Layout layout{problem};
  if (layout.transformed.empty()) return nullptr;
  const AxisKind kind = layout.transformed.front().kind;
  if (!std::ranges::all_of(layout.transformed, [kind](const Dimension& own) { return own.kind == kind; }))
    return nullptr;

  using Kind = DuccTransform::Kind;
  DuccTransform transform{.kind = is_real(problem.type) ? Kind::real : Kind::complex,
                          .is_single = is_single(problem.type),
                          .threads = arena.thread_pool.size(),
                          .transformed = static_cast<int>(layout.transformed.size()),
                          .input = layout.input.data,
                          .output = layout.output.data};
  if (problem.is_trigonometric()) {
    transform.kind = kind < AxisKind::dst1 ? Kind::cosine : Kind::sine;
    transform.type = (static_cast<int>(kind) - static_cast<int>(AxisKind::dct1)) % 4 + 1;
  }
  for (const std::vector<Dimension>* dimensions : {&layout.repeated, &layout.transformed}) {
    for (const Dimension& dimension : *dimensions) {
      transform.lengths[transform.dimensions] = dimension.length;
      transform.input_strides[transform.dimensions] = dimension.input_stride;
      transform.output_strides[transform.dimensions++] = dimension.output_stride;
    }
  }
  return std::make_unique<LayoutPeer>(
      Contender::Traits{.name = "ducc",
                        .configuration = fmt::format("-march=native, threads: {}", transform.threads),
                        .runs_on_thread_pool = false},
      layout, [transform] { run_ducc(transform); });
}

}  // namespace poolfft::bench
