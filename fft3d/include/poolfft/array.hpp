// The library's arrays, and what a call accepts as an array.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft {

namespace detail {
template <class Self, class Input, class Output>
class TypedPlan;
}  // namespace detail

/// A rank's part of a grid, in memory that something else owns.
template <class T>
class ArrayView {
 public:
  using value_type = std::remove_const_t<T>;

  ArrayView() = default;
  ArrayView(T* data, Index size, const Box& box, const Index3& strides)
      : data_(data), size_(size), box_(box), strides_(strides) {}

  /// The element at `box().start`.
  [[nodiscard]] T* data() const { return data_; }
  /// Elements from `data()` to the last one. For a dense array that is `box().size()`.
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] const Index3& strides() const { return strides_; }

  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  T& operator[](Index offset) const { return data_[offset]; }
  /// By global index, which must lie in `box()`.
  T& operator()(Index z, Index y, Index x) const {
    return data_[(z - box_.start[0]) * strides_[0] + (y - box_.start[1]) * strides_[1] +
                 (x - box_.start[2]) * strides_[2]];
  }
  /// The same in a 2D grid.
  T& operator()(Index y, Index x) const { return (*this)(0, y, x); }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
  Box box_;
  Index3 strides_;
};

/// Zero-filled memory from a plan, placed near the workers and mapped by the other ranks of the node.
/// It keeps its runtime alive, and serves any plan with its layout.
template <class T>
class Array : public ArrayView<T> {
 public:
  Array() = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  Array(Array&& other) noexcept { *this = std::move(other); }
  Array& operator=(Array&& other) noexcept {
    ArrayView<T>::operator=(std::exchange<ArrayView<T>>(other, {}));
    storage_ = std::move(other.storage_);
    return *this;
  }
  ~Array() = default;

 private:
  template <class, class, class>
  friend class detail::TypedPlan;
  Array(const ArrayView<T>& view, std::shared_ptr<void> storage)
      : ArrayView<T>(view), storage_(std::move(storage)) {}

  std::shared_ptr<void> storage_;
};

/// Storage for transforms in place: `plan.forward(buffer.input(), buffer.output())`.
template <class Input, class Output>
class Buffer {
 public:
  Buffer() = default;

  [[nodiscard]] ArrayView<Input> input() const { return input_; }
  [[nodiscard]] ArrayView<Output> output() const { return output_; }
  [[nodiscard]] Input* data() const { return storage_.data(); }
  /// The plan's `buffer_size()`.
  [[nodiscard]] Index size() const { return storage_.size(); }

 private:
  template <class, class, class>
  friend class detail::TypedPlan;
  Buffer(Array<Input> storage, const ArrayView<Input>& input, const ArrayView<Output>& output)
      : storage_(std::move(storage)), input_(input), output_(output) {}

  Array<Input> storage_;
  ArrayView<Input> input_;
  ArrayView<Output> output_;
};

namespace detail {

/// An array as a call sees it.
struct Operand {
  static constexpr Index unknown_size = -1;
  const void* data = nullptr;
  Index size = unknown_size;
  /// The layout of a library array, which the call checks against its plan's.
  bool has_layout = false;
  Box box{};
  Index3 strides{};
  /// It is all of its allocation, and no view of a larger one.
  bool is_whole = false;
  /// What is wrong with it. The call reports that, since only there do all ranks hear of it.
  const char* objection = nullptr;
  /// In a batch it stands for this many fields, which start `distance` bytes apart.
  Index count = 1;
  Index distance = 0;
};

struct ErasedAccess {
  Operand operand;
  Index element_bytes = 0;
  bool is_written = false;
};

template <class Container>
auto* data_of(Container& array) {
  if constexpr (std::is_pointer_v<std::decay_t<Container>>) {
    return array;
  } else {
    return array.data();
  }
}

template <class Container>
using ElementOf = std::remove_pointer_t<decltype(data_of(std::declval<Container&>()))>;

template <class T>
struct Access {
  ErasedAccess erased;
};

}  // namespace detail

/// An argument of a transform: a pointer, a library array, or a container with `data()` and `size()`.
template <class T>
class ArrayRef {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  ArrayRef(T* data) : operand_{data} {}

  template <class Container,
            std::enable_if_t<std::is_convertible_v<decltype(std::declval<Container&>().data()), T*>, int> = 0>
  ArrayRef(Container&& container)  // NOLINT(bugprone-forwarding-reference-overload)
      : operand_{container.data(), static_cast<Index>(container.size())} {
    operand_.is_whole = std::is_same_v<Array<std::remove_const_t<T>>, std::decay_t<Container>>;
    if constexpr (std::is_base_of_v<ArrayView<std::remove_const_t<T>>, std::decay_t<Container>>) {
      operand_.has_layout = true;
      operand_.box = container.box();
      operand_.strides = container.strides();
    }
  }
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const detail::Operand& operand() const { return operand_; }

 private:
  detail::Operand operand_;
};

/// The fields of a batch: `{u, v, w}`, a container of arrays or pointers, or `{first, count, distance}`
/// within one array.
template <class T>
class Batch {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Batch(std::initializer_list<ArrayRef<T>> fields) { add(fields); }

  template <class Fields,
            std::enable_if_t<
                std::is_convertible_v<decltype(*std::begin(std::declval<Fields&>())), ArrayRef<T>>, int> = 0>
  Batch(Fields&& fields) {  // NOLINT(bugprone-forwarding-reference-overload)
    add(fields);
  }
  // NOLINTEND(google-explicit-constructor)

  /// `distance` counts the elements from the start of one field to that of the next.
  Batch(T* first, Index count, Index distance) : operands_{{first}} {
    if (count < 0) operands_[0].objection = "a batch cannot have a negative number of fields";
    operands_[0].count = count < 0 ? 1 : count;
    operands_[0].distance = distance * Index{sizeof(T)};
  }

  [[nodiscard]] const std::vector<detail::Operand>& operands() const { return operands_; }

 private:
  template <class Fields>
  void add(Fields& fields) {
    for (auto&& field : fields) operands_.push_back(ArrayRef<T>{field}.operand());
  }

  std::vector<detail::Operand> operands_;
};

/// An array of a function. It has the boxes and element strides of the function's domain, and elements of any
/// type.
template <class Container, class T = const detail::ElementOf<Container>>
detail::Access<T> reads(Container&& array) {
  return {{ArrayRef<T>{array}.operand(), sizeof(T), false}};
}

/// The function may read it as well.
template <class Container, class T = detail::ElementOf<Container>>
detail::Access<T> writes(Container&& array) {
  static_assert(!std::is_const_v<T>, "a function cannot write a const array");
  return {{ArrayRef<T>{array}.operand(), sizeof(T), true}};
}

namespace detail {

template <class... T>
struct Fields {
  std::vector<Operand> operands;
};

}  // namespace detail

/// The arrays that go to one function together, or that come from it.
template <class... Container>
detail::Fields<detail::ElementOf<Container>...> fields(Container&&... arrays) {
  return {{ArrayRef<detail::ElementOf<Container>>{arrays}.operand()...}};
}

}  // namespace poolfft
