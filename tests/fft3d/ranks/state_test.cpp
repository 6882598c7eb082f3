// Named state while no rank is lost. The soak's cases lose some.
#include <gtest/gtest.h>

#include <optional>

#include <poolfft/poolfft.hpp>

namespace poolfft {
namespace {

constexpr Index3 grid{48, 40, 32};

double value_at(const Index3& index) {
  return static_cast<double>((index[0] * 100 + index[1]) * 100 + index[2]);
}

Runtime with_slow_rank(const std::string& transport) {
  return Runtime{MPI_COMM_WORLD, {.workers = 1, .transport = transport, .inject = "slow:rank=1,factor=40"}};
}

class Simulation {
 public:
  explicit Simulation(const Runtime& runtime, const PlanOptions& options = {})
      : state(runtime, [this, options](State& self) { set_up(self, options); }) {}

  void work() const {
    const auto spectrum = plan->make_output();
    for (int call = 0; call < 12; ++call) plan->forward(field, spectrum);
  }
  [[nodiscard]] bool holds_its_values() const {
    for (const Point point : plan->input_points()) {
      if (field[point.offset] != value_at(point.index)) return false;
      if (labels[point.offset] != static_cast<float>(point.index[0])) return false;
    }
    return true;
  }

  int set_ups = 0;
  int step = 0;
  std::optional<Plan<double>> plan;
  Array<double> field;
  std::vector<float> labels;
  State state;

 private:
  void set_up(State& self, const PlanOptions& options) {
    EXPECT_EQ(self.is_restoring(), set_ups++ > 0);
    plan.emplace(self.runtime(), grid, options);
    field = plan->make_input();
    labels.assign(field.size(), -1);
    step = 0;
    self.add("field", plan->input_domain(), field);
    self.add("labels", plan->input_domain(), labels);
    self.add_value("step", step);
    if (self.is_restoring()) return;
    for (const Point point : plan->input_points()) {
      field[point.offset] = value_at(point.index);
      labels[point.offset] = static_cast<float>(point.index[0]);
    }
  }
};

template <class Action>
void expect_refusal(const std::string& text, const Action& action) {
  try {
    action();
    ADD_FAILURE() << "no error with " << text;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::argument);
    EXPECT_NE(std::string{error.what()}.find(text), std::string::npos) << error.what();
  }
}

TEST(NamedState, MovesAwayFromASlowNode) {
  Simulation simulation{with_slow_rank("messages")};
  const Index even_share = simulation.plan->input_box().size();
  simulation.work();
  simulation.step = 7;
  ASSERT_TRUE(simulation.state.rebalance(1e9));
  EXPECT_EQ(simulation.set_ups, 2);
  EXPECT_EQ(simulation.step, 7);
  EXPECT_TRUE(simulation.holds_its_values());
  EXPECT_EQ(simulation.plan->input_box().size() < even_share, simulation.state.runtime().rank() == 1);
  EXPECT_LT(simulation.state.speeds()[1], simulation.state.speeds()[0]);
  simulation.state.save();
  EXPECT_FALSE(simulation.state.recover());
  EXPECT_TRUE(simulation.state.lost().empty());
}

TEST(NamedState, StaysWhereMovingWouldNotPay) {
  Simulation nearly_done{with_slow_rank("messages")};
  EXPECT_FALSE(nearly_done.state.rebalance(1e9)) << "nothing has been measured";
  nearly_done.work();
  EXPECT_FALSE(nearly_done.state.rebalance(1e-9));
  Simulation on_one_node{with_slow_rank("auto")};
  on_one_node.work();
  EXPECT_FALSE(on_one_node.state.rebalance(1e9));
  EXPECT_EQ(nearly_done.set_ups + on_one_node.set_ups, 2);
}

TEST(NamedState, LeavesTheBoxesThatAHostGives) {
  const Runtime runtime = with_slow_rank("messages");
  const Box own = Plan<double>{runtime, grid}.input_box();
  Simulation simulation{runtime, {.input = own}};
  simulation.work();
  ASSERT_TRUE(simulation.state.rebalance(1e9));
  EXPECT_EQ(simulation.plan->input_box(), own);
  EXPECT_TRUE(simulation.holds_its_values());
}

TEST(NamedState, MovesAnArrayThatTakesManyMessages) {
  std::optional<Plan<double>> plan;
  Array<double> field;
  State state{with_slow_rank("messages"), [&](State& self) {
                plan.emplace(self.runtime(), Index3{96, 80, 96});
                field = plan->make_input();
                self.add("field", plan->input_domain(), field);
              }};
  for (const Point point : plan->input_points()) field[point.offset] = value_at(point.index);
  const auto spectrum = plan->make_output();
  for (int call = 0; call < 2; ++call) plan->forward(field, spectrum);
  ASSERT_TRUE(state.rebalance(1e9));
  for (const Point point : plan->input_points()) ASSERT_EQ(field[point.offset], value_at(point.index));
}

TEST(NamedState, RefusesOneRanksMistakeOnAll) {
  const Runtime runtime{MPI_COMM_WORLD, {.workers = 1}};
  const Plan<double> plan{runtime, grid};
  const Plan<double> foreign{Runtime{MPI_COMM_WORLD, {.workers = 1}}, grid};
  const Domain domain = plan.input_domain();
  const auto field = plan.make_input();
  std::vector<char> bytes(field.size());
  std::vector<double> too_short(3);
  int step = 0;
  const auto expect_of_last_rank = [&](const std::string& text, const State::SetUp& mistake) {
    expect_refusal(text, [&] {
      const State state{runtime, [&](State& self) {
                          self.add("u", domain, field);
                          if (runtime.rank() == runtime.ranks() - 1) mistake(self);
                        }};
    });
  };
  expect_of_last_rank("'u': it is named twice", [&](State& self) { self.add_value("u", step); });
  expect_of_last_rank("has 3 elements", [&](State& self) { self.add("v", domain, too_short); });
  expect_of_last_rank("must have 4, 8 or 16", [&](State& self) { self.add("v", domain, bytes); });
  expect_of_last_rank("state's runtime", [&](State& self) { self.add("v", foreign.input_domain(), field); });
  expect_of_last_rank("named different", [&](State& self) { self.add_value("step", step); });
  expect_of_last_rank("at least one byte", [&](State& self) { self.add_bytes("step", &step, 0); });
  expect_refusal("needs a function", [&] { const State state{runtime, nullptr}; });
  expect_refusal("set-up cannot save", [&] { const State state{runtime, [](State& self) { self.save(); }}; });

  State state{runtime, [&](State& self) { self.add("u", domain, field); }};
  expect_refusal("only in the set-up", [&] { state.add_value("step", step); });
  expect_refusal("seconds_left is -1", [&] { state.rebalance(runtime.rank() == 0 ? -1 : 0); });
  state.save();
}

TEST(NamedState, RefusesASetUpThatNamesOtherThingsLater) {
  std::optional<Plan<double>> plan;
  Array<double> field;
  State state{with_slow_rank("messages"), [&](State& self) {
                plan.emplace(self.runtime(), grid);
                field = plan->make_input();
                self.add(self.is_restoring() ? "v" : "u", plan->input_domain(), field);
              }};
  const auto spectrum = plan->make_output();
  for (int call = 0; call < 12; ++call) plan->forward(field, spectrum);
  expect_refusal("'v' differs from the safe point", [&] { state.rebalance(1e9); });
  expect_refusal("could not be restored", [&] { state.save(); });
}

TEST(NamedState, RefusesASetUpThatDropsAnArrayOrResizesAValueLater) {
  for (const std::string changed : {"labels", "step"}) {
    std::optional<Plan<double>> plan;
    Array<double> field;
    Array<double> labels;
    Index step = 0;
    State state{with_slow_rank("messages"), [&](State& self) {
                  const auto changes = [&](const char* name) {
                    return self.is_restoring() && name == changed;
                  };
                  plan.emplace(self.runtime(), grid);
                  field = plan->make_input();
                  labels = plan->make_input();
                  self.add("field", plan->input_domain(), field);
                  if (!changes("labels")) self.add("labels", plan->input_domain(), labels);
                  self.add_bytes("step", &step, changes("step") ? 4 : 8);
                }};
    const auto spectrum = plan->make_output();
    for (int call = 0; call < 12; ++call) plan->forward(field, spectrum);
    expect_refusal("'" + changed + "' differs from the safe point", [&] { state.rebalance(1e9); });
  }
}

}  // namespace
}  // namespace poolfft
