#pragma once

#include <functional>

#include <poolfft/array.hpp>
#include <poolfft/options.hpp>

#include "cli/files/hyperslab.hpp"
#include "cli/requests.hpp"

namespace poolfft::cli {

/// Which of a file's axes are a plan's three. Along the others, the file is a series of such volumes.
class AxisMap {
 public:
  /// Throws `FormatError` where the request does not suit the file.
  AxisMap(const ArrayFormat& input, const TransformRequest& request);

  /// Of a volume in physical space.
  [[nodiscard]] const Index3& grid() const { return grid_; }
  [[nodiscard]] const PlanOptions& options() const { return options_; }
  /// A real transform needs none where its halved axis would be a fourth, and has one point.
  [[nodiscard]] bool needs_real_plan() const { return needs_real_plan_; }
  [[nodiscard]] const ArrayFormat& result() const { return result_; }
  /// All volumes, as points of an array with the file's axes.
  [[nodiscard]] Hyperslab volumes() const { return Hyperslab::whole(series_shape_); }

  /// Parts of `volumes()` that are worth reading and writing at once, in the order of both files. `block` is
  /// the shape of the input's stored pieces.
  void for_each_batch(const Indices& block, const std::function<void(const Hyperslab&)>& visit) const;

  /// A batch in the file's axes. Its volumes lie like `first`, and `distance` elements apart.
  template <class T>
  [[nodiscard]] SlabView<T> view(const ArrayView<T>& first, const Hyperslab& batch,
                                 Index distance = 0) const {
    SlabView<T> all{first.data(), batch, row_major_strides(batch.shape)};
    for (Index& stride : all.strides) stride *= distance;
    for (std::size_t place = 0; place < 3; ++place) {
      const Index axis = plan_axes_[place];
      if (axis == no_axis) continue;
      all.slab.start[axis] = first.box().start[place];
      all.slab.shape[axis] = first.box().shape[place];
      all.strides[axis] = first.strides()[place];
    }
    if (first.box().empty()) all.slab.shape[0] = 0;
    return all;
  }

 private:
  static constexpr Index no_axis = -1;

  Index3 plan_axes_{no_axis, no_axis, no_axis};
  Index3 grid_{1, 1, 1};
  PlanOptions options_;
  bool needs_real_plan_;
  bool input_has_c_order_;
  ArrayFormat result_;
  Indices series_shape_;
};

}  // namespace poolfft::cli
