// recovery_times kill|reload|state [N]: what resilience costs for a complex grid of N³, by default 128³.
//
//   kill    the time from a SIGKILL in the middle of a call to its recovered result, with default settings
//   reload  a resilient call over one by messages, as the median of interleaved pairs
//   state   ten steps of a resilient graph and a safe point over ten by messages, likewise
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include <poolfft/poolfft.hpp>

namespace poolfft {
namespace {

using Complex = std::complex<double>;
using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double time_of(const std::function<void()>& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const Clock::time_point start = Clock::now();
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  return seconds_since(start);
}

void compare(int rank, int pairs, const std::function<void()>& resilient,
             const std::function<void()>& plain) {
  for (int round = 0; round < 2; ++round) time_of([&] { resilient(), plain(); });
  std::vector<double> ratios;
  for (int pair = 0; pair < pairs; ++pair) {
    const double first = time_of(pair % 2 == 0 ? resilient : plain);
    const double second = time_of(pair % 2 == 0 ? plain : resilient);
    ratios.push_back(pair % 2 == 0 ? first / second : second / first);
  }
  std::sort(ratios.begin(), ratios.end());
  if (rank == 0)
    std::printf("%.3f, with quartiles %.3f and %.3f\n", ratios[pairs / 2], ratios[pairs / 4],
                ratios[3 * pairs / 4]);
}

struct Transform {
  Transform(const Runtime& runtime, const Index3& shape, bool resilient)
      : plan(runtime, shape, {.resilient = resilient}), graph(runtime) {
    graph.forward(plan, field, spectrum);
    graph.backward(plan, spectrum, field);
  }

  Plan<Complex> plan;
  Array<Complex> field = plan.make_input();
  Array<Complex> spectrum = plan.make_output();
  Graph graph;
};

void measure(const std::string& what, const Index3& shape) {
  const Runtime runtime{MPI_COMM_WORLD};
  const CallOptions reloading{
      .reload = [](const Box& box, void* data) { std::fill_n(static_cast<Complex*>(data), box.size(), 0); }};
  Transform own{runtime, shape, true};
  const auto forward = [&] { own.plan.forward(own.field, own.spectrum, reloading); };
  if (what == "kill") {
    forward();
    const std::chrono::duration<double> delay{time_of(forward) / 2};
    const auto moment = Clock::now() + std::chrono::duration_cast<Clock::duration>(delay);
    if (runtime.rank() == 1)
      std::thread{[=] { std::this_thread::sleep_until(moment), kill(getpid(), SIGKILL); }}.detach();
    for (forward(); !own.plan.recovery();) forward();
    if (runtime.rank() == 0) std::printf("%.3f s\n", seconds_since(moment));
    std::fflush(stdout);
    _exit(0);
  }
  const Runtime by_messages{MPI_COMM_WORLD, {.transport = "messages"}};
  Transform plain{by_messages, shape, false};
  if (what == "reload")
    return compare(runtime.rank(), 61, forward, [&] { plain.plan.forward(plain.field, plain.spectrum); });
  State state{runtime, [&](State& self) { self.add("field", own.plan.input_domain(), own.field); }};
  const auto ten_steps = [](const Runtime& on, Graph& graph) {
    for (int step = 0; step < 10; ++step) on.submit(graph).wait();
  };
  compare(
      runtime.rank(), 7, [&] { ten_steps(runtime, own.graph), state.save(); },
      [&] { ten_steps(by_messages, plain.graph); });
}

}  // namespace
}  // namespace poolfft

int main(int argc, char** argv) {
  const std::string what = argc > 1 ? argv[1] : "";
  if (what != "kill" && what != "reload" && what != "state") {
    std::fputs("usage: recovery_times kill|reload|state [N]\n", stderr);
    return 2;
  }
  MPI_Init(&argc, &argv);
  const poolfft::Index n = argc > 2 ? std::stoi(argv[2]) : 128;
  poolfft::measure(what, {n, n, n});
  MPI_Finalize();
}
