// heFFTe on poolfft's boxes, with the fastest of its ways to reshape.
#include <fmt/core.h>
#include <heffte.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include <poolfft/error.hpp>

#include "bench/harness/element_type.hpp"
#include "bench/harness/pages.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

#ifdef Heffte_ENABLE_FFTW
using Backend = heffte::backend::fftw;
#else
using Backend = heffte::backend::default_backend<heffte::tag::cpu>::type;
#endif

constexpr std::array<std::pair<heffte::reshape_algorithm, const char*>, 4> algorithms{{
    {heffte::reshape_algorithm::alltoallv, "alltoallv"},
    {heffte::reshape_algorithm::alltoall, "alltoall"},
    {heffte::reshape_algorithm::p2p, "p2p"},
    {heffte::reshape_algorithm::p2p_plined, "p2p_plined"},
}};

/// heFFTe lists the fastest axis first, and includes the upper corner.
heffte::box3d<> to_heffte(const Box& box) {
  if (box.empty()) return {{0, 0, 0}, {-1, -1, -1}};
  const auto low = [&](std::size_t axis) { return static_cast<int>(box.start[axis]); };
  const auto high = [&](std::size_t axis) { return static_cast<int>(box.end(axis) - 1); };
  return {{low(2), low(1), low(0)}, {high(2), high(1), high(0)}};
}

template <class Input>
class Heffte final : public Contender {
  static constexpr bool real = std::is_floating_point_v<Input>;
  using Output = std::complex<RealOf<Input>>;
  using Transform = std::conditional_t<real, heffte::fft3d_r2c<Backend>, heffte::fft3d<Backend>>;

 public:
  explicit Heffte(const Arena& arena) {
    // It has no real transform in place.
    const bool in_place = arena.problem.in_place && !real;
    const Index bytes = std::max(arena.input_box.size() * Index{sizeof(Input)},
                                 arena.output_box.size() * Index{sizeof(Output)});
    arena.job.agree([&] {
      output_ = allocate_pages(arena.problem, bytes);
      input_ = in_place ? output_ : allocate_pages(arena.problem, bytes);
    });
    traits_.name = "heffte";
    traits_.input = {input_.get(), arena.input_box, dense_strides(arena.input_box.shape)};
    traits_.output = {output_.get(), arena.output_box, dense_strides(arena.output_box.shape)};

    const Stopwatch planning;
    const auto [options, label] = fastest_options(arena);
    plan(arena, options);
    traits_.planning_seconds = planning.seconds();
    traits_.configuration = fmt::format(
        "{}.{}.{}, {}, {}, threads: 1{}", Heffte_VERSION_MAJOR, Heffte_VERSION_MINOR, Heffte_VERSION_PATCH,
        heffte::backend::name<Backend>(), label, in_place == arena.problem.in_place ? "" : ", out of place");
  }

  void forward() override {
    transform_->forward(static_cast<const Input*>(input_.get()), static_cast<Output*>(output_.get()),
                        static_cast<Output*>(workspace_.get()));
  }

 private:
  void plan(const Arena& arena, const heffte::plan_options& options) {
    const heffte::box3d<> input = to_heffte(arena.input_box);
    const heffte::box3d<> output = to_heffte(arena.output_box);
    if constexpr (real) {
      transform_ = std::make_unique<Transform>(input, output, 0, arena.job.communicator(), options);
    } else {
      transform_ = std::make_unique<Transform>(input, output, arena.job.communicator(), options);
    }
    arena.job.agree([&] {
      workspace_.reset();
      workspace_ =
          allocate_pages(arena.problem, static_cast<Index>(transform_->size_workspace() * sizeof(Output)));
    });
  }

  /// The arrays hold zeros here, which take as long as any other numbers.
  double time_of(const Arena& arena, const heffte::plan_options& options) {
    plan(arena, options);
    double best = std::numeric_limits<double>::infinity();
    for (int call = 0; call < 3; ++call) {
      arena.job.barrier();
      const Stopwatch stopwatch;
      forward();
      best = std::min(best, arena.job.maximum(stopwatch.seconds()));
    }
    return best;
  }

  /// Settles one option after another, since trying all 16 combinations takes long on large grids.
  std::pair<heffte::plan_options, std::string> fastest_options(const Arena& arena) {
    heffte::plan_options best = heffte::default_options<Backend>();
    double best_seconds = std::numeric_limits<double>::infinity();
    const auto improves = [&](const heffte::plan_options& options) {
      const double seconds = time_of(arena, options);
      if (seconds >= best_seconds) return false;
      best = options;
      best_seconds = seconds;
      return true;
    };
    const char* algorithm_name = "";
    for (const auto& [algorithm, name] : algorithms) {
      heffte::plan_options options = best;
      options.algorithm = algorithm;
      if (improves(options)) algorithm_name = name;
    }
    for (const auto flag : {&heffte::plan_options::use_pencils, &heffte::plan_options::use_reorder}) {
      heffte::plan_options options = best;
      options.*flag = !(options.*flag);
      improves(options);
    }
    return {best, fmt::format("{}, {}, {}", algorithm_name, best.use_pencils ? "pencils" : "slabs",
                              best.use_reorder ? "reordered" : "strided")};
  }

  std::shared_ptr<void> input_;
  std::shared_ptr<void> output_;
  std::shared_ptr<void> workspace_;
  std::unique_ptr<Transform> transform_;
};

}  // namespace

std::unique_ptr<Contender> make_heffte(const Arena& arena) {
  // heFFTe 2.4 crashes on some of these, such as a real 8x8x1.
  if (arena.problem.is_flat()) return nullptr;
  try {
    return with_element_type(arena.problem.type, [&]<class T>(T) -> std::unique_ptr<Contender> {
      return std::make_unique<Heffte<T>>(arena);
    });
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    // heFFTe refuses grids too small for the ranks. All ranks plan from the same boxes, so all get here.
    return nullptr;
  }
}

}  // namespace poolfft::bench
