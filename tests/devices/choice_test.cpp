#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include <poolfft/error.hpp>

#include "runtime/platform/device_choice.hpp"

namespace poolfft::runtime {
namespace {

using codelets::DeviceDescription;
using codelets::DeviceKind;
using Shares = std::vector<std::vector<int>>;

Shares shares_for(const std::vector<std::vector<bool>>& is_near) {
  Shares shares;
  for (int rank = 0; rank < std::ssize(is_near); ++rank) shares.push_back(share_of_devices(is_near, rank));
  return shares;
}

Shares shares_on_sockets(const std::vector<int>& ranks, const std::vector<int>& devices) {
  std::vector<std::vector<bool>> is_near;
  for (const int socket : ranks) {
    std::vector<bool>& row = is_near.emplace_back();
    for (const int other : devices) row.push_back(socket == other);
  }
  return shares_for(is_near);
}

TEST(DeviceChoice, RanksTakeTheDevicesOfTheirSocket) {
  EXPECT_EQ(shares_on_sockets({0, 1}, {1, 1, 0, 0}), (Shares{{2, 3}, {0, 1}}));
  EXPECT_EQ(shares_on_sockets({0, 1, 0, 1}, {0, 0, 1, 1}), (Shares{{0}, {2}, {1}, {3}}));
  EXPECT_EQ(shares_on_sockets({0, 0, 1, 1}, {1, 0}), (Shares{{1}, {1}, {0}, {0}}));
  EXPECT_EQ(shares_on_sockets({0, 1}, {1, 1, 0}), (Shares{{2}, {0, 1}}));
}

TEST(DeviceChoice, AFarDeviceIsBetterThanAnIdleOne) {
  EXPECT_EQ(shares_on_sockets({0, 0}, {0, 1}), (Shares{{0}, {1}}));
  EXPECT_EQ(shares_on_sockets({0}, {0, 1}), (Shares{{0, 1}}));
  EXPECT_EQ(shares_on_sockets({0, 1}, {}), (Shares{{}, {}}));
}

TEST(DeviceChoice, SharesAreEvenOnAnyMachine) {
  std::minstd_rand engine;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<int> ranks(1 + engine() % 9);
    std::vector<int> devices(1 + engine() % 9);
    for (auto* sockets : {&ranks, &devices}) std::ranges::generate(*sockets, [&] { return engine() % 3; });
    std::vector<int> taken;
    std::vector<int> users(devices.size());
    for (const std::vector<int>& share : shares_on_sockets(ranks, devices)) {
      taken.push_back(static_cast<int>(share.size()));
      for (const int device : share) ++users[device];
    }
    for (const auto* counts : {&taken, &users}) {
      EXPECT_GE(std::ranges::min(*counts), 1);
      EXPECT_LE(std::ranges::max(*counts) - std::ranges::min(*counts), 1);
    }
    EXPECT_EQ(std::ranges::max(ranks.size() <= devices.size() ? users : taken), 1);
  }
}

TEST(DeviceChoice, EachGpuCountsOnceAndACpuOnlyByName) {
  const DeviceDescription cuda{DeviceKind::cuda, 0, "N", "0000:3b:00.0"};
  const DeviceDescription same{DeviceKind::opencl, 0, "n", "0000:3b:00.0"};
  const DeviceDescription other{DeviceKind::opencl, 1, "A", "0000:5e:00.0"};
  const DeviceDescription cpu{.kind = DeviceKind::opencl, .number = 2, .name = "C", .is_gpu = false};
  const auto names = [&](const DeviceRequest& request, const std::vector<DeviceDescription>& opencl) {
    std::string text;
    for (const DeviceDescription& device : requested_devices(request, {cuda}, opencl)) text += device.name;
    return text;
  };
  EXPECT_EQ(names({}, {same, other, cpu}), "");
  EXPECT_EQ(names({.all = true}, {same, other, cpu}), "NA");
  EXPECT_EQ(names({.all = true}, {cpu}), "N");
  EXPECT_EQ(names({.cuda = true}, {same, other, cpu}), "N");
  EXPECT_EQ(names({.opencl = true}, {same, other, cpu}), "nA");
  EXPECT_EQ(names({.opencl = true}, {cpu}), "C");
  EXPECT_EQ(names({.cuda = true, .opencl = true}, {same, other}), "NA");
}

TEST(DeviceChoice, AMissingKindIsAnErrorThatSaysWhy) {
  if (!codelets::list_devices(DeviceKind::cuda).empty()) GTEST_SKIP() << "this machine has a CUDA device";
  try {
    choose_devices({.cuda = true}, {0}, 0);
    FAIL() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::unavailable);
    EXPECT_NE(codelets::why_no_devices(DeviceKind::cuda), "");
    EXPECT_EQ(error.what(), "no cuda device is available: " + codelets::why_no_devices(DeviceKind::cuda));
  }
}

}  // namespace
}  // namespace poolfft::runtime
