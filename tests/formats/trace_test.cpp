#include "bench/experiment/trace_file.hpp"
#include "samples.hpp"

namespace poolfft::experiment {
namespace {

TEST(TraceVersion1, IsReadWhole) {
  const Timeline timeline = timeline_in(sample("version-1/trace.json"), 1, 1);
  EXPECT_NEAR(timeline.seconds, 33889.9e-6, 1e-9);
  ASSERT_EQ(timeline.lanes.size(), 2);
  const Lane& lane = timeline.lanes[1];
  EXPECT_EQ(lane.rank, 1);
  EXPECT_EQ(lane.work, 3 * 32);
  EXPECT_EQ(lane.spans.at(1).stage, "Z");
  EXPECT_NEAR(lane.spans.at(1).start, 261.5e-6, 1e-9);
  EXPECT_NEAR(lane.spans.at(1).end, 1370.3e-6, 1e-9);
  ASSERT_EQ(timeline.faults.size(), 3);
  EXPECT_EQ(timeline.faults[0].name, "stall:rank=1,for=1ms,after=1");
}

TEST(TraceVersions, ANewerOneIsRefusedBeforeItsEvents) {
  const std::string newer = with(with(sample("version-1/trace.json"), R"("version": 1)", R"("version": 2)"),
                                 R"("ts")", R"("time")");
  EXPECT_EQ(
      refusal_of([&] { timeline_in(newer, 1, 1); }),
      "the trace: has version 2, which needs a newer poolfft; this one reads poolfft-trace up to version 1");
}

}  // namespace
}  // namespace poolfft::experiment
