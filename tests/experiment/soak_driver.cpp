// soak_driver PIPE NZ NY NX [real] [backward] [in-place] [host] [pencils] [reload]
//             [batch | convolve | multiply | graph] [strike=...]...
//
// The ranks of one run of soak.py. Each checks its own box against a known answer and tells PIPE, so that no
// verdict needs a rank that may be dead. Runtime options come from the POOLFFT_ variables.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <numbers>
#include <numeric>
#include <set>

#include <poolfft/poolfft.hpp>

#include "soak_strikes.hpp"
#include "support/oracle.hpp"

namespace poolfft {
namespace {

constexpr int calls = 3;
using Complex = std::complex<double>;

int pipe_to_soak = -1;
int first_rank = 0;

/// One write, so that the lines of different ranks do not mix. Call 0 is any planning.
void tell(std::string_view event, int call, std::string_view detail = {}) {
  const std::string line = fmt::format("{}|{}|{}|{}\n", first_rank, event, call, detail.substr(0, 1000));
  if (write(pipe_to_soak, line.data(), line.size()) < 0) _exit(1);
}

/// The product of three random lines, or its spectrum, which is the product of theirs.
class KnownGrid {
 public:
  KnownGrid(const Index3& shape, bool is_real, bool is_spectrum, int seed) {
    for (int axis = 0; axis < 3; ++axis) {
      oracle::Grid line = oracle::exact(oracle::random_values<Complex>(shape[axis], 3 * seed + axis));
      for (oracle::Exact& value : line) value.imag(is_real ? 0 : value.imag());
      if (is_spectrum) line = oracle::transform_axis(line, {1, 1, shape[axis]}, 2, oracle::Sign::forward);
      double energy = 0;
      for (const oracle::Exact& value : line) energy += std::norm(lines_[axis].emplace_back(value));
      energy_ *= energy;
    }
  }

  [[nodiscard]] KnownGrid shifted_along_x(int points) const {
    KnownGrid grid = *this;
    std::vector<Complex>& line = grid.lines_[2];
    std::rotate(line.begin(), line.end() - points % std::ssize(line), line.end());
    return grid;
  }

  template <class T>
  void fill(const ArrayView<T>& array) const {
    for_each_point(array, [](T& element, Complex value) {
      if constexpr (std::is_same_v<T, Complex>) {
        element = value;
      } else {
        element = value.real();
      }
    });
  }

  /// Relative to the norm of the whole grid.
  template <class T>
  [[nodiscard]] double error_of(const ArrayView<T>& array) const {
    double squares = 0;
    for_each_point(array, [&](const T& element, Complex value) { squares += std::norm(element - value); });
    return std::sqrt(squares / energy_);
  }

 private:
  template <class T, class Visit>
  void for_each_point(const ArrayView<T>& array, const Visit& visit) const {
    for (const Point& point : Points{array.box(), array.strides(), {}}) {
      const auto [z, y, x] = point.index;
      visit(array[point.offset], lines_[0][z] * lines_[1][y] * lines_[2][x]);
    }
  }

  std::array<std::vector<Complex>, 3> lines_;
  double energy_ = 1;
};

struct Run {
  Index3 shape;
  std::set<std::string> words;

  [[nodiscard]] bool is(const std::string& word) const { return words.contains(word); }
  [[nodiscard]] bool convolves() const { return is("convolve") || is("multiply"); }
  [[nodiscard]] PlanOptions options() const {
    return {.decomposition = is("pencils") ? Decomposition::pencils : Decomposition::automatic};
  }
  [[nodiscard]] KnownGrid grid(bool is_spectrum, int seed) const {
    return {shape, is("real"), is_spectrum, seed};
  }

  /// Moves physical space by one point along x.
  [[nodiscard]] Complex shift_factor(double kx) const {
    return std::polar(1.0, -2 * std::numbers::pi * kx / static_cast<double>(shape[2]));
  }
  [[nodiscard]] auto shift() const {
    return movable([this](const Tile& tile, TileView<Complex> modes) {
      for (const Row row : tile) {
        for (Index i = 0; i < tile.row_length(); ++i) modes[row][i] *= shift_factor(tile.kx()[i]);
      }
    });
  }

  /// A `share` is a rank's part of a whole result, and its `own` part is one of a result that has lost some.
  template <class T>
  void check(std::string_view part, int call, const KnownGrid& answer, const ArrayView<T>& result,
             const std::vector<int>& lost) const {
    const double error = answer.error_of(result);
    // The known answer is rounded too, and a simulation adds up the errors of its steps.
    const bool is_right = error <= 3 * 2 * calls * oracle::error_bound<double>(shape.product()) + 1e-14;
    tell(is_right ? part : "wrong", call,
         fmt::format("{}|{} {}", fmt::join(lost, " "), result.box().size(), error));
  }
};

template <class T>
class Arrays {
 public:
  Arrays(const Run& run, const Plan<T>& plan) {
    const Index bytes = plan.buffer_size() * Index{sizeof(T)};
    for (int count = run.is("in-place") ? 1 : 2; count > 0; --count) {
      if (run.is("host")) {
        starts_.push_back(host_.emplace_back(bytes / sizeof(Complex) + 1).data());
      } else {
        starts_.push_back(library_.emplace_back(plan.make_buffer()).data());
      }
    }
    field = {static_cast<T*>(starts_.front()), 0, plan.input_box(), plan.input_strides()};
    convolved = {static_cast<T*>(starts_.back()), 0, plan.input_box(), plan.input_strides()};
    spectrum = {static_cast<Complex*>(starts_.back()), 0, plan.output_box(), plan.output_strides()};
  }

  ArrayView<T> field;
  ArrayView<T> convolved;
  ArrayView<Complex> spectrum;

 private:
  std::vector<std::vector<Complex>> host_;
  std::vector<Buffer<T, Complex>> library_;
  std::vector<void*> starts_;
};

/// Where a run is, in the numbers of the first runtime.
struct Position {
  int call = 0;
  std::vector<int> members;
  std::vector<int> lost;

  [[nodiscard]] std::vector<int> first_numbers(std::vector<int> ranks) const {
    for (int& rank : ranks) rank = members[rank];
    return ranks;
  }
  void lose(const std::vector<int>& ranks) {
    for (const int rank : first_numbers(ranks)) std::erase(members, lost.emplace_back(rank));
    std::ranges::sort(lost);
  }
};

template <class T>
void make_call(const Run& run, int call, const Plan<T>& plan, const std::deque<Arrays<T>>& arrays) {
  const bool backward = run.is("backward");
  std::vector<T*> fields;
  std::vector<Complex*> spectra;
  for (const Arrays<T>& own : arrays) {
    const KnownGrid given = run.grid(backward, call + calls * static_cast<int>(fields.size()));
    backward ? given.fill(own.spectrum) : given.fill(own.field);
    fields.push_back(own.field.data());
    spectra.push_back(own.spectrum.data());
  }
  CallOptions options;
  if (run.is("reload")) {
    options.reload = [&](const Box& box, void* data) {
      const KnownGrid given = run.grid(backward, call);
      const Index3 strides = dense_strides(box.shape);
      if (backward) return given.fill(ArrayView{static_cast<Complex*>(data), 0, box, strides});
      given.fill(ArrayView{static_cast<T*>(data), 0, box, strides});
    };
  }
  std::vector<Complex> factors;
  for (Index x = plan.output_box().start[2]; x < plan.output_box().end(2); ++x)
    factors.push_back(run.shift_factor(static_cast<double>(x)));
  strikes::reach(fmt::format("call{}", call));
  if (run.is("convolve")) return plan.convolve(fields[0], arrays[0].convolved.data(), run.shift(), options);
  if (run.is("multiply"))
    return plan.convolve(fields[0], arrays[0].convolved.data(), multiply_by(factors, Index3{0, 0, 1}),
                         options);
  if (run.is("batch"))
    return backward ? plan.backward_batch(spectra, fields) : plan.forward_batch(fields, spectra);
  backward ? plan.backward(spectra[0], fields[0], options) : plan.forward(fields[0], spectra[0], options);
}

template <class T>
void make_calls(const Run& run, const Runtime& runtime, Position& at) {
  Plan<T> plan{runtime, run.shape, run.options()};
  std::deque<Arrays<T>> arrays;
  for (int call = 1; call <= calls; ++call) {
    at.call = 0;
    while (arrays.size() < (run.is("batch") ? 2 : 1)) arrays.emplace_back(run, plan);
    make_call(run, at.call = call, plan, arrays);
    auto recovery = plan.recovery();
    if (recovery) at.lose(recovery->lost);
    const auto check = [&](std::string_view part, int field, const ArrayView<T>& input,
                           const ArrayView<Complex>& output, const ArrayView<T>& convolved) {
      const KnownGrid physical = run.grid(false, call + calls * field);
      if (run.convolves()) return run.check(part, call, physical.shifted_along_x(1), convolved, at.lost);
      if (run.is("backward")) return run.check(part, call, physical, input, at.lost);
      run.check(part, call, run.grid(true, call + calls * field), output, at.lost);
    };
    for (int field = 0; field < std::ssize(arrays); ++field) {
      check(recovery || field > 0 ? "own" : "share", field, arrays[field].field, arrays[field].spectrum,
            arrays[field].convolved);
      if (recovery && run.is("batch"))
        check(field > 0 ? "own" : "share", field, recovery->inputs.at(field), recovery->outputs.at(field),
              {});
    }
    if (!recovery) continue;
    if (!run.is("batch")) check("share", 0, recovery->input, recovery->output, recovery->convolved);
    plan = std::move(recovery->plan);
    arrays.clear();
  }
}

/// Each step is a graph that shifts the field.
template <class T>
void simulate(const Run& run, const Runtime& runtime, Position& at) {
  const KnownGrid start = run.grid(false, 0);
  int step = 0;
  std::optional<Arrays<T>> arrays;
  std::optional<Graph> graph;
  State state{runtime, [&](State& self) {
                const Plan<T> plan{self.runtime(), run.shape, run.options()};
                arrays.emplace(run, plan);
                if (!self.is_restoring()) start.fill(arrays->field);
                self.add("field", plan.input_domain(), arrays->field.data());
                self.add_value("step", step);
                graph.emplace(self.runtime());
                graph->forward(plan, arrays->field.data(), arrays->spectrum.data());
                graph->apply(plan.output_domain(), run.shift(), writes(arrays->spectrum.data()));
                graph->backward(plan, arrays->spectrum.data(), arrays->field.data());
              }};
  const auto catch_up = [&] {
    at.members.insert(at.members.end(), at.lost.begin(), at.lost.end());
    std::ranges::sort(at.members);
    at.lost.clear();
    at.lose(state.lost());
  };
  for (catch_up(); step < 2 * calls;) {
    try {
      strikes::reach(fmt::format("call{}", step + 1));
      state.runtime().submit(*graph).wait();
      ++step;
      run.check("share", step, start.shifted_along_x(step), arrays->field, at.lost);
      if (step == 3) state.rebalance(1e6);
      if (step % 2 == 0) state.save();
    } catch (const Error&) {
      if (!state.recover()) throw;
      catch_up();
    }
  }
}

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

template <class T>
void soak(const Run& run) {
  const Runtime runtime{MPI_COMM_WORLD};
  // A loss while the runtime starts is like one in MPI_Init, so soak.py holds all until all have started.
  tell("started", 0);
  const sigset_t go = only(SIGUSR1);
  for (int signal = 0; sigwait(&go, &signal) != 0;) {
  }
  Position at{0, std::vector<int>(runtime.ranks())};
  std::iota(at.members.begin(), at.members.end(), 0);
  try {
    strikes::reach("start");
    run.is("graph") ? simulate<T>(run, runtime, at) : make_calls<T>(run, runtime, at);
    tell("finished", 0, fmt::format("{}|", fmt::join(at.lost, " ")));
  } catch (const Error& error) {
    tell("error", at.call,
         fmt::format("{}|{}", fmt::join(at.first_numbers(error.ranks()), " "), error.what()));
  }
}

}  // namespace
}  // namespace poolfft

int main(int argc, char** argv) {
  constexpr int first_word = 5;
  if (argc < first_word) return 2;
  const sigset_t go = poolfft::only(SIGUSR1);
  sigprocmask(SIG_BLOCK, &go, nullptr);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &poolfft::first_rank);
  poolfft::pipe_to_soak = open(argv[1], O_WRONLY);
  poolfft::tell("process", 0, std::to_string(getpid()));
  const poolfft::Run run{{std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4])},
                         {argv + first_word, argv + argc}};
  for (const std::string& word : run.words)
    poolfft::strikes::arm(word, poolfft::first_rank, [] { poolfft::tell("struck", 0); });
  if (run.is("real")) {
    poolfft::soak<double>(run);
  } else {
    poolfft::soak<poolfft::Complex>(run);
  }
  poolfft::tell("done", 0);
  // soak.py ends the ranks, since one that left by itself would be a further fault for the rest.
  alarm(300);
  pause();
}
