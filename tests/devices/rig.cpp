#include "rig.hpp"

#include <cstring>
#include <string_view>

#include "codelets/device/blocks.hpp"

namespace poolfft::codelets {

using tasks::Block;

PlacedView::PlacedView(Device& device, tasks::View view, Index element_bytes, Home home) : device_(device) {
  // Half of the guard between two blocks. The device's copy is then as misaligned as the original.
  constexpr Index margin = 32;
  for (Block block : view) {
    const std::span<std::byte> span = device::span_of(block, element_bytes);
    const Home place = home == Home::mixed ? all_homes[blocks_.size() % 3] : home;
    if (place == Home::pinned) pins_.push_back(device.pin(span.data(), std::ssize(span)));
    if (place == Home::device) {
      std::byte* start = span.data() - margin - reinterpret_cast<std::uintptr_t>(span.data()) % 16;
      const Index bytes = span.data() + span.size() + margin - start;
      const Box words{{}, {1, 1, bytes / 4}};
      const std::shared_ptr<std::byte> memory = device.allocate(bytes);
      const Mirror& mirror = mirrors_.emplace_back(
          Mirror{{words, start, {0, 0, 4}}, {words, memory.get(), {0, 0, 4}, true}, memory});
      EXPECT_EQ(device.copy(mirror.on_host, mirror.on_device, 4), 0);
      std::memset(start, 0xff, bytes);
      block.data = memory.get() + (block.data - start);
      block.on_device = true;
    }
    blocks_.push_back(block);
  }
}

void PlacedView::bring_back() const {
  for (const Mirror& mirror : mirrors_) EXPECT_EQ(device_.copy(mirror.on_device, mirror.on_host, 4), 0);
}

Problem problem_of(tasks::Precision precision, const Index3& shape, const std::vector<int>& axes,
                   tasks::LineKind kind) {
  return Problem::make(precision, shape, axes, kind, {.fftw_only = true});
}

DeviceCodelet::Outcome expect_right(Device& device, const Problem& problem, const Side& from, const Side& to,
                                    const tasks::AxisOrder& order) {
  SCOPED_TRACE(problem.name() + " from home " + std::to_string(static_cast<int>(from.home)) + " to " +
               std::to_string(static_cast<int>(to.home)));
  const tasks::Operation& operation = problem.operation;
  const auto codelet = device.plan(operation, {order, problem.region.shape, problem.region.shape});
  if (codelet == nullptr) {
    ADD_FAILURE() << "no codelet";
    return {};
  }
  const TestArray source{problem.region, operation.precision, operation.reads_reals(), from.layout};
  const TestArray destination{problem.destination_region(), operation.precision, operation.writes_reals(),
                              to.layout};
  const oracle::Grid input = problem.input();
  problem.write(input, source.view());

  const PlacedView placed_source{device, source.view(), operation.source_element_bytes(), from.home};
  const PlacedView placed_destination{device, destination.view(), operation.destination_element_bytes(),
                                      to.home};
  auto outcome = codelet->run(problem.region, placed_source.view(), placed_destination.view(), problem.scale);
  EXPECT_EQ(outcome.error, 0);
  placed_source.bring_back();
  placed_destination.bring_back();

  EXPECT_LE(oracle::relative_error(problem.read(destination.view()), problem.expected(input)),
            problem.error_bound());
  EXPECT_TRUE(source.guards_intact() && destination.guards_intact());
  const Problem reader{.operation = {operation.precision, {}, operation.reads_reals()},
                       .region = problem.region};
  EXPECT_TRUE(reader.read(source.view()) == input) << "the source has changed";
  return outcome;
}

void expect_right_in_place(Device& device, const Problem& problem, const Side& side) {
  SCOPED_TRACE(problem.name() + " in home " + std::to_string(static_cast<int>(side.home)));
  const TestArray array{problem.region, problem.operation.precision, false, side.layout};
  const oracle::Grid input = problem.input();
  problem.write(input, array.view());
  const PlacedView placed{device, array.view(), problem.operation.source_element_bytes(), side.home};
  const auto codelet = device.plan(problem.operation, {});
  ASSERT_NE(codelet, nullptr);
  EXPECT_EQ(codelet->run(problem.region, placed.view(), placed.view(), problem.scale).error, 0);
  placed.bring_back();
  EXPECT_LE(oracle::relative_error(problem.read(array.view()), problem.expected(input)),
            problem.error_bound());
  EXPECT_TRUE(array.guards_intact());
}

void OnEachBackEnd::SetUp() {
  const std::string_view name = GetParam();
  const DeviceKind kind = name == "cuda" ? DeviceKind::cuda : DeviceKind::opencl;
  devices_ = list_devices(kind);
  if (devices_.empty()) GTEST_SKIP() << "no " << name << " device: " << why_no_devices(kind);
}

std::shared_ptr<Device> OnEachBackEnd::open(Index memory_limit) {
  return open_device(devices_.front(), memory_limit);
}

}  // namespace poolfft::codelets
