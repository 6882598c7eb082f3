#include "scheduler/protocol/failure_detector.hpp"

#include <gtest/gtest.h>

namespace poolfft::scheduler {
namespace {

/// Rank 1 of 3, which watches rank 0.
class Watching : public testing::Test, public Messenger {
 protected:
  void send(int peer, const Message& message) override { sent.emplace_back(peer, message); }

  /// The second at which it suspects rank 0, if it does within 1,000.
  std::optional<int> alarm(FailureDetector& watch, int from = 0) {
    for (int second = from; second < 1000; ++second) {
      if (const std::optional<Suspicion> suspicion = watch.keep(second, *this))
        return suspicion->rank == 0 ? second : -1;
    }
    return std::nullopt;
  }

  std::vector<std::pair<int, Message>> sent;
};

TEST_F(Watching, SilenceCountsOnlyFromJoining) {
  FailureDetector watch{1, 3, {.silence = 10}, 0};
  EXPECT_EQ(alarm(watch), std::nullopt);
  FailureDetector other{1, 3, {.silence = 10}, 0};
  other.hear(0, AgreementRound{}, 0);
  other.hear(2, AgreementRound{}, 5);
  EXPECT_EQ(alarm(other), 11);
}

TEST_F(Watching, ARankThatNeverJoinsOrIsAwayHasItsOwnLimit) {
  FailureDetector watch{1, 3, {10, 50}, 0};
  EXPECT_EQ(alarm(watch), 51);
  FailureDetector other{1, 3, {10, 50}, 0};
  other.hear(0, Heartbeat{2, true}, 0);
  other.hear(0, Heartbeat{1, false}, 0);
  EXPECT_EQ(alarm(other), 51);
}

TEST_F(Watching, ARankThatWasFrozenBlamesNobodyOnWaking) {
  FailureDetector watch{1, 3, {.silence = 10}, 0};
  watch.hear(0, AgreementRound{}, 0);
  EXPECT_EQ(alarm(watch, 100), 111);
}

TEST_F(Watching, EndsOnlyAfterTheLeaveAndEveryHeartbeat) {
  FailureDetector watch{1, 3, {.silence = 8}, 0};
  for (const int second : {1, 2, 3}) EXPECT_FALSE(watch.keep(second, *this));
  watch.send_leave(*this);
  ASSERT_EQ(sent.size(), 2U);
  EXPECT_EQ(sent[1].first, 2);
  EXPECT_EQ(std::get<Leave>(sent[1].second).heartbeats, 1);
  watch.hear(0, Leave{1}, 3);
  EXPECT_FALSE(watch.is_over());
  watch.hear(0, Heartbeat{1}, 3);
  EXPECT_TRUE(watch.is_over());
  EXPECT_EQ(alarm(watch, 4), std::nullopt);
}

TEST_F(Watching, APartnerIsSuspectedOnlyWhileItIsAwaitedAndSilent) {
  const auto first_alarm = [&](int awaited, int last_heartbeat) {
    PartnerDetector watch{1, 3, {10, 50}, 0};
    watch.note_that_all_have_joined(0);
    for (int second = 0; second < 100; ++second) {
      if (second <= last_heartbeat) watch.hear(2, second);
      if (const auto suspicion = watch.keep(second, *this, [&](int peer) { return peer == awaited; }))
        return std::pair{suspicion->rank, second};
    }
    return std::pair{-1, -1};
  };
  EXPECT_EQ(first_alarm(-1, 0), std::pair(-1, -1));
  EXPECT_EQ(first_alarm(0, 30), std::pair(0, 11));
  EXPECT_EQ(first_alarm(2, 30), std::pair(2, 41));
}

}  // namespace
}  // namespace poolfft::scheduler
