// A peer in one process that is one function on the arrays of a layout.
#pragma once

#include <functional>
#include <utility>

#include "bench/harness/layout.hpp"

namespace poolfft::bench {

class LayoutPeer : public Contender {
 public:
  LayoutPeer(Traits traits, Layout layout, std::function<void()> transform)
      : layout_(std::move(layout)), transform_(std::move(transform)) {
    traits_ = std::move(traits);
    traits_.input = layout_.input;
    traits_.output = layout_.output;
  }

  void forward() final { transform_(); }

 private:
  Layout layout_;
  std::function<void()> transform_;
};

}  // namespace poolfft::bench
