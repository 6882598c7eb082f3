#include <gtest/gtest.h>

#include <numeric>
#include <thread>

#include "runtime/execution/staging_queue.hpp"
#include "tasks/problem.hpp"

namespace poolfft::runtime {
namespace {

TEST(StagingQueue, ACoreThatWakesSharesACopyOfAnyShape) {
  for (const Index3& shape : {Index3{70, 50, 60}, {2, 3, 100001}, {1, 700, 301}}) {
    std::vector<float> from(2 * shape.product());
    std::iota(from.begin(), from.end(), 0.0F);
    std::vector<float> to(shape.product());
    Index helped = 0;
    std::optional<StagingQueue> queue;
    queue.emplace([&] { std::jthread{[&] { helped = queue->help(); }}.join(); });
    const auto block = [&](std::vector<float>& values, Index pitch) {
      return tasks::Block{{{3, 4, 5}, shape},
                          reinterpret_cast<std::byte*>(values.data()),
                          tasks::dense_strides_in(tasks::row_major, shape, pitch)};
    };
    queue->copy({block(from, 8), block(to, 4), tasks::row_major, 4});

    EXPECT_EQ(helped, 4 * shape.product());
    EXPECT_TRUE(queue->is_empty());
    Index wrong = 0;
    for (std::size_t index = 0; index < to.size(); ++index) wrong += to[index] == from[2 * index] ? 0 : 1;
    EXPECT_EQ(wrong, 0);
  }
}

}  // namespace
}  // namespace poolfft::runtime
