// The Taylor-Green vortex: pseudo-spectral Navier-Stokes in a box of 2π, as ∂u/∂t = P(u × ω) - νk²u.
// One graph holds a whole RK4 step, with its 36 transforms. Components are in the order x, y, z.
// The spectrum is named as its state, so the run outlives lost ranks and moves away from slow ones.
#include <chrono>
#include <cmath>
#include <numbers>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "launch.hpp"

using namespace poolfft;

namespace {

using Complex = std::complex<double>;

struct Settings {
  Index n = 64;
  double nu = 0.000625;
  double dt = 0.01;
  int steps = 10;
  int save_every = 10;
  bool operator==(const Settings&) const = default;
};

Settings parse(int count, char** words) {
  Settings settings;
  for (int word = 1; word < count; word += 2) {
    std::istringstream value{word + 1 < count ? words[word + 1] : ""};
    const auto reads_as = [&](const std::string& flag, auto& setting) {
      return flag == words[word] && value >> setting && value.eof() && setting >= 0;
    };
    const bool is_known = reads_as("--n", settings.n) || reads_as("--nu", settings.nu) ||
                          reads_as("--dt", settings.dt) || reads_as("--steps", settings.steps) ||
                          reads_as("--save-every", settings.save_every);
    if (!is_known || settings.n < 4 || settings.save_every < 1)
      throw std::invalid_argument{
          "usage: taylor_green [--n 64 (at least 4)] [--nu 0.000625] [--dt 0.01] [--steps 10] "
          "[--save-every 10 (at least 1)]"};
  }
  return settings;
}

/// Makes a function on tiles from one on points, which gets the wavenumber and a value of each array.
template <class AtPoint>
auto pointwise(AtPoint at_point) {
  return movable([at_point](const Tile& tile, auto... arrays) {
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i)
        at_point(std::array{tile.kx()[i], row.ky, row.kz}, arrays[row][i]...);
    }
  });
}

double squared(const std::array<double, 3>& k) { return k[0] * k[0] + k[1] * k[1] + k[2] * k[2]; }

/// What a run needs beside its spectrum to go on. It is the same on all ranks.
struct Progress {
  int step = 0;
  /// Means over the box.
  double energy = 0;
  double enstrophy = 0;
  double dissipated = 0;
};

/// All that depends on the ranks and their boxes.
class Flow {
 public:
  Flow(State& state, const Settings& settings)
      : settings_(settings),
        runtime_(state.runtime()),
        plan_(runtime_, {settings.n, settings.n, settings.n}, dealiased(settings.n)) {
    for (int c = 0; c < 3; ++c) {
      for (auto* field : {&u_, &omega_}) (*field)[c] = plan_.make_input();
      for (auto* spectrum : {&u_hat_, &start_, &sum_, &work_}) (*spectrum)[c] = plan_.make_output();
      state.add(std::string{"uvw"[c]}, plan_.output_domain(), u_hat_[c]);
    }
    if (!state.is_restoring()) start_vortex();
    for (int stage = 0; stage < 4; ++stage) {
      nonlinear_term(step_);
      advance(step_, stage);
      to_physical_space(step_);
    }
    after_step_ = measure(step_);
    step_.prepare();
  }

  /// Physical space is no part of the state, and follows from the spectrum.
  void catch_up(Progress& progress) {
    if (std::exchange(has_physical_space_, true)) return;
    Graph graph{runtime_};
    to_physical_space(graph);
    const Reduction means = measure(graph);
    runtime_.submit(graph).wait();
    progress.energy = means.value(0);
    progress.enstrophy = means.value(1);
    began_ = std::chrono::steady_clock::now();
  }

  void step(Progress& progress) {
    runtime_.submit(step_).wait();
    ++steps_;
    progress = {
        progress.step + 1, after_step_.value(0), after_step_.value(1),
        progress.dissipated + settings_.nu * settings_.dt * (progress.enstrophy + after_step_.value(1))};
  }

  /// With the safe points between them.
  [[nodiscard]] double seconds_a_step() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count() /
           std::max(steps_, 1);
  }

 private:
  void start_vortex() {
    for (const Point point : plan_.input_points()) {
      const auto at = [&](int axis) { return 2 * std::numbers::pi * point.index[axis] / settings_.n; };
      const auto [z, y, x] = std::array{at(0), at(1), at(2)};
      u_[0][point.offset] = std::sin(x) * std::cos(y) * std::cos(z);
      u_[1][point.offset] = -std::cos(x) * std::sin(y) * std::cos(z);
    }
    Graph graph{runtime_};
    for (int c = 0; c < 3; ++c) graph.forward(plan_, u_[c], u_hat_[c]);
    runtime_.submit(graph).wait();
  }

  /// The 2/3 rule: only wavenumbers below n/3 exist, so their products alias onto none of them.
  static PlanOptions dealiased(Index n) {
    const Index modes = 2 * ((n - 1) / 3) + 1;
    return {.free_output = true, .modes = {modes, modes, modes}};
  }

  void to_physical_space(Graph& graph) {
    for (int c = 0; c < 3; ++c) {
      const int a = (c + 1) % 3;
      const int b = (c + 2) % 3;
      const auto curl = [a, b](auto k, Complex& omega, Complex ua, Complex ub) {
        omega = Complex{0, 1} * (k[a] * ub - k[b] * ua);
      };
      graph.backward(plan_, u_hat_[c], u_[c]);
      graph.apply(plan_.output_domain(), pointwise(curl), writes(work_[c]), reads(u_hat_[a]),
                  reads(u_hat_[b]));
      graph.backward(plan_, work_[c], omega_[c]);
    }
  }

  /// Leaves P(u × ω) in `work_`. The projection P takes the pressure's place.
  void nonlinear_term(Graph& graph) {
    const auto cross = [](auto /*k*/, double u, double v, double w, double& x, double& y, double& z) {
      std::tie(x, y, z) = std::tuple{v * z - w * y, w * x - u * z, u * y - v * x};
    };
    const auto project = [](auto k, Complex& x, Complex& y, Complex& z) {
      const Complex pressure = (k[0] * x + k[1] * y + k[2] * z) / std::max(squared(k), 1.0);
      x -= k[0] * pressure;
      y -= k[1] * pressure;
      z -= k[2] * pressure;
    };
    graph.apply(plan_.input_domain(), pointwise(cross), reads(u_[0]), reads(u_[1]), reads(u_[2]),
                writes(omega_[0]), writes(omega_[1]), writes(omega_[2]));
    for (int c = 0; c < 3; ++c) graph.forward(plan_, omega_[c], work_[c]);
    graph.apply(plan_.output_domain(), pointwise(project), writes(work_[0]), writes(work_[1]),
                writes(work_[2]));
  }

  void advance(Graph& graph, int stage) {
    const auto runge_kutta = [stage, nu = settings_.nu, dt = settings_.dt](
                                 auto k, Complex nonlinear, Complex& u, Complex& start, Complex& sum) {
      const Complex change = dt * (nonlinear - nu * squared(k) * u);
      if (stage == 0) start = sum = u;
      sum += change / (stage == 0 || stage == 3 ? 6.0 : 3.0);
      u = stage == 3 ? sum : start + change * (stage == 2 ? 1.0 : 0.5);
    };
    for (int c = 0; c < 3; ++c) {
      graph.apply(plan_.output_domain(), pointwise(runge_kutta), reads(work_[c]), writes(u_hat_[c]),
                  writes(start_[c]), writes(sum_[c]));
    }
  }

  Reduction measure(Graph& graph) {
    const auto means = [points = plan_.shape().product()](const Tile& tile, auto u, auto v, auto w, auto x,
                                                          auto y, auto z) {
      std::array<double, 2> sums{};
      for (const Row row : tile) {
        for (Index i = 0; i < tile.row_length(); ++i) {
          sums[0] += squared({u[row][i], v[row][i], w[row][i]});
          sums[1] += squared({x[row][i], y[row][i], z[row][i]});
        }
      }
      return std::array{sums[0] / 2 / points, sums[1] / 2 / points};
    };
    return graph.reduce(Combine::sum, plan_.input_domain(), movable(means), reads(u_[0]), reads(u_[1]),
                        reads(u_[2]), reads(omega_[0]), reads(omega_[1]), reads(omega_[2]));
  }

  Settings settings_;
  Runtime runtime_;
  Plan<double> plan_;
  std::array<Array<double>, 3> u_, omega_;
  std::array<Array<Complex>, 3> u_hat_, start_, sum_, work_;
  Graph step_{runtime_};
  Reduction after_step_;
  bool has_physical_space_ = false;
  std::chrono::steady_clock::time_point began_;
  int steps_ = 0;
};

template <class Values>
void report(const State& state, const Progress& progress, const char* event, const Values& values) {
  std::ostringstream line;
  line.precision(3);
  for (const auto value : values) line << ' ' << value;
  if (state.runtime().rank() == 0) std::printf("step %d: %s%s\n", progress.step, event, line.str().c_str());
}

bool simulate(const Runtime& runtime, const Settings& settings) {
  Progress progress;
  std::optional<Flow> flow;
  State state{runtime, [&](State& self) {
                flow.emplace(self, settings);
                self.add_value("progress", progress);
              }};

  while (true) {
    try {
      flow->catch_up(progress);
      if (progress.step == settings.steps) {
        // Without a safe point at the end, some ranks could leave while others go back.
        state.save();
        break;
      }
      flow->step(progress);

      const int steps_left = settings.steps - progress.step;
      if (steps_left == 0) continue;
      const bool saves = progress.step % settings.save_every == 0;
      if ((saves || progress.step == 2) && state.rebalance(steps_left * flow->seconds_a_step())) {
        report(state, progress, "moved to boxes for the speeds", state.speeds());
      } else if (saves) {
        state.save();
      }
    } catch (const Error&) {
      if (!state.recover()) throw;
      report(state, progress, "going on without rank", state.lost());
    }
  }
  report(state, progress, "seconds a step, in these boxes:", std::array{flow->seconds_a_step()});
  if (state.runtime().rank() == 0)
    std::printf("energy %.12f enstrophy %.12f\n", progress.energy, progress.enstrophy);

  // The defaults have a known answer, from spectralDNS. Any run must lose just what viscosity has dissipated.
  if (settings == Settings{}) return std::abs(progress.energy - 0.124953117517) < 1e-12;
  return std::abs(0.125 - progress.energy - progress.dissipated) < 0.01 * progress.dissipated + 1e-6;
}

}  // namespace

int main(int count, char** words) {
  return launch([&](const Runtime& runtime) { return simulate(runtime, parse(count, words)); });
}
