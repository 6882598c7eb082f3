// Loops over a box by global index and wavenumber.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft {

/// The signed frequency of `index` on an axis of `length` points: `numpy.fft.fftfreq(length) * length`.
constexpr Index wavenumber(Index index, Index length) {
  return index < (length + 1) / 2 ? index : index - length;
}

struct Point {
  Index3 index;  ///< In the global grid.
  /// Along the halved axis of a real spectrum, and along one that is not periodic, it is the index.
  Index3 wavenumber;
  Index offset = 0;  ///< In elements from the array's `data()`.
};

/// The points of a box, x fastest: `for (Point p : plan.output_points()) spectrum[p.offset] *= ...`.
class Points {
 public:
  /// Along each axis, wavenumbers are those of a periodic axis of `periods` points.
  Points(const Box& box, const Index3& strides, const Index3& periods)
      : box_(box), strides_(strides), periods_(periods) {}
  /// Of a packed spectrum, with the wavenumbers of each point of the box.
  Points(const Box& box, std::shared_ptr<const std::vector<Index3>> modes)
      : box_(box), strides_(0, 0, 1), modes_(std::move(modes)) {}

  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Point;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Point;

    Iterator() = default;

    Point operator*() const { return points_->at(index_); }
    Iterator& operator++() {
      ++count_;
      for (std::size_t axis = 3; axis-- > 0;) {
        if (++index_[axis] < points_->box_.end(axis)) break;
        index_[axis] = points_->box_.start[axis];
      }
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const { return count_ == other.count_; }
    bool operator!=(const Iterator& other) const { return count_ != other.count_; }

   private:
    friend class Points;
    Iterator(const Points* points, Index count)
        : points_(points), index_(points->box_.start), count_(count) {}

    const Points* points_ = nullptr;
    Index3 index_;
    Index count_ = 0;
  };

  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, box_.size()}; }

  [[nodiscard]] Point at(const Index3& index) const {
    Point point{index, index};
    for (int axis = 0; axis < 3; ++axis) {
      point.wavenumber[axis] = wavenumber(index[axis], periods_[axis]);
      point.offset += (index[axis] - box_.start[axis]) * strides_[axis];
    }
    if (modes_) point.wavenumber = (*modes_)[static_cast<std::size_t>(point.offset)];
    return point;
  }

 private:
  Box box_;
  Index3 strides_;
  Index3 periods_;
  std::shared_ptr<const std::vector<Index3>> modes_;
};

}  // namespace poolfft
