// Runs a device's codelet on arrays in any kind of memory, and judges it by the oracle.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <span>
#include <vector>

#include "../codelets/harness.hpp"
#include "codelets/device/device.hpp"

namespace poolfft::codelets {

enum class Home { pageable, pinned, device, mixed };
inline constexpr Home all_homes[] = {Home::pageable, Home::pinned, Home::device, Home::mixed};

/// Blocks in host memory, moved to their home with the guards round them.
class PlacedView {
 public:
  PlacedView(Device& device, tasks::View view, Index element_bytes, Home home);

  [[nodiscard]] tasks::View view() const { return blocks_; }
  /// Until this is called, the host memory of the blocks that went to the device holds NaN.
  void bring_back() const;

 private:
  struct Mirror {
    tasks::Block on_host;
    tasks::Block on_device;
    std::shared_ptr<std::byte> memory;
  };

  Device& device_;
  std::vector<tasks::Block> blocks_;
  std::vector<Mirror> mirrors_;
  std::vector<std::shared_ptr<void>> pins_;
};

struct Side {
  Home home = Home::pageable;
  Layout layout;
};

Problem problem_of(tasks::Precision precision, const Index3& shape, const std::vector<int>& axes,
                   tasks::LineKind kind);

/// Out of place. Fails the test on a wrong result, or if a guard or the source changes.
DeviceCodelet::Outcome expect_right(Device& device, const Problem& problem, const Side& from = {},
                                    const Side& to = {}, const tasks::AxisOrder& order = tasks::row_major);
/// For complex operations.
void expect_right_in_place(Device& device, const Problem& problem, const Side& side);

/// For tests that hold on "opencl" and on "cuda". They skip where there is no such device.
class OnEachBackEnd : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;
  [[nodiscard]] std::shared_ptr<Device> open(Index memory_limit = 0);

 private:
  std::vector<DeviceDescription> devices_;
};

}  // namespace poolfft::codelets
