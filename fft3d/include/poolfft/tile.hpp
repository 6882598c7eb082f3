// The user's own work, as the pool runs it: a function on one tile of some arrays.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <poolfft/array.hpp>
#include <poolfft/box.hpp>
#include <poolfft/points.hpp>

namespace poolfft {

/// The points of a tile that differ only in x.
struct Row {
  Index z = 0;
  Index y = 0;
  double kz = 0;  ///< Wavenumbers, as `Point` has them. NaN in a packed spectrum.
  double ky = 0;
};

/// A box of the grid, which loops over its rows:
///   for (Row row : tile)
///     for (Index i = 0; i < tile.row_length(); ++i) u[row][i] *= tile.kx()[i];
class Tile {
 public:
  /// `wavenumbers` has one for each index of each axis.
  Tile(const Box& box, const std::array<const double*, 3>& wavenumbers, void* stream)
      : Tile(box,
             {wavenumbers[0] + box.start[0], wavenumbers[1] + box.start[1], wavenumbers[2] + box.start[2]},
             stream, 0, false) {}
  /// Here `wavenumbers` begin at the tile's first point.
  Tile(const Box& box, const std::array<const double*, 3>& wavenumbers, void* stream, Index batch_index,
       bool is_packed)
      : box_(box),
        wavenumbers_(wavenumbers),
        stream_(stream),
        batch_index_(batch_index),
        is_packed_(is_packed) {}

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] Index row_length() const { return box_.shape[2]; }
  /// The global index of a row's first point.
  [[nodiscard]] Index first_x() const { return box_.start[2]; }
  /// The wavenumber of each point of a row, in host memory.
  [[nodiscard]] const double* kx() const { return wavenumbers_[2]; }
  /// The same along the tile's y and z.
  [[nodiscard]] const double* ky() const { return wavenumbers_[1]; }
  [[nodiscard]] const double* kz() const { return wavenumbers_[0]; }
  /// It is one row of a packed spectrum. `ky()` and `kz()` then have a value for each point too.
  [[nodiscard]] bool is_packed() const { return is_packed_; }
  /// Which of a batch's fields it belongs to.
  [[nodiscard]] Index batch_index() const { return batch_index_; }
  /// Where a function's device form queues its work.
  [[nodiscard]] void* stream() const { return stream_; }

  class Iterator {
   public:
    Row operator*() const {
      constexpr double none = std::numeric_limits<double>::quiet_NaN();
      if (tile_->is_packed_) return {z_, y_, none, none};
      return {z_, y_, tile_->kz()[z_ - tile_->box_.start[0]], tile_->ky()[y_ - tile_->box_.start[1]]};
    }
    Iterator& operator++() {
      if (++y_ == tile_->box_.end(1)) *this = {tile_, z_ + 1};
      return *this;
    }
    bool operator!=(const Iterator& other) const { return z_ != other.z_ || y_ != other.y_; }

   private:
    friend class Tile;
    Iterator(const Tile* tile, Index z) : tile_(tile), z_(z), y_(tile->box_.start[1]) {}

    const Tile* tile_;
    Index z_;
    Index y_;
  };
  [[nodiscard]] Iterator begin() const { return {this, box_.start[0]}; }
  [[nodiscard]] Iterator end() const { return {this, box_.end(0)}; }

 private:
  Box box_;
  std::array<const double*, 3> wavenumbers_;
  void* stream_;
  Index batch_index_;
  bool is_packed_;
};

namespace detail {

struct TileMemory {
  void* data = nullptr;
  Index3 byte_strides;
};

/// A function with what the pool should know of it. A plain one stays on its rank, and has no device form.
template <class Host, class Device = std::nullptr_t>
struct Function {
  Host on_host;
  Device on_device{};
  bool is_movable = false;
  std::optional<int> whole_axis{};
};

template <class F, class... T>
struct FunctionWithArrays {
  F function;
  std::vector<ErasedAccess> arrays;
};

}  // namespace detail

/// An array's values in a tile. On the host, the values of a row are always side by side.
template <class T>
class TileView {
 public:
  TileView(const Box& box, const detail::TileMemory& memory)
      : data_(static_cast<T*>(memory.data)), start_(box.start) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      strides_[axis] = memory.byte_strides[axis] / Index{sizeof(T)};
  }

  /// The row's first value.
  T* operator[](const Row& row) const { return &(*this)(row.z, row.y, start_[2]); }
  /// By global index.
  T& operator()(Index z, Index y, Index x) const {
    return data_[(z - start_[0]) * strides_[0] + (y - start_[1]) * strides_[1] +
                 (x - start_[2]) * strides_[2]];
  }
  /// The same in a 2D grid.
  T& operator()(Index y, Index x) const { return (*this)(0, y, x); }
  /// The value at the tile's first point.
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const Index3& strides() const { return strides_; }

 private:
  T* data_;
  Index3 start_;
  Index3 strides_;
};

/// It does the same on every rank, and touches nothing but its arguments. So it may be given any rank's
/// tiles.
template <class Host>
detail::Function<Host> movable(Host function) {
  return {std::move(function), nullptr, true};
}

/// `on_device` takes the same arguments, and is called on the host instead of `on_host` where all arrays lie
/// on one device.
template <class Host, class Device>
detail::Function<Host, Device> with_device_form(Host on_host, Device on_device) {
  return {std::move(on_host), std::move(on_device)};
}

template <class Host, class Device>
detail::Function<Host, Device> movable(detail::Function<Host, Device> function) {
  function.is_movable = true;
  return function;
}

/// Its tiles hold whole lines along `axis`: 0 is z, 2 is x. Where those lie on several ranks, it must be
/// `movable` too.
template <class Host, class Device>
detail::Function<Host, Device> whole_lines(int axis, detail::Function<Host, Device> function) {
  function.whole_axis = axis;
  return function;
}

template <class Host>
detail::Function<Host> whole_lines(int axis, Host function) {
  return {std::move(function), nullptr, false, axis};
}

/// For `convolve` and `through_space`: after the views of its fields, it gets one of each of these arrays,
/// which lie on the side that it works on. This goes outermost.
template <class F, class... T>
detail::FunctionWithArrays<F, T...> with_arrays(F function, const detail::Access<T>&... arrays) {
  return {std::move(function), {arrays.erased...}};
}

namespace detail {

struct ErasedFunction {
  using Form = std::function<void(const Tile&, const TileMemory*, double* results)>;
  Form on_host;
  Form on_device;
  bool is_movable = false;
  int results = 0;
  std::optional<int> whole_axis{};
  std::vector<ErasedAccess> arrays{};
};

template <class Result>
inline constexpr int results_in = std::is_void_v<Result> ? 0 : 1;
template <std::size_t Count>
inline constexpr int results_in<std::array<double, Count>> = static_cast<int>(Count);

/// For a function that takes a tile and a view of each of these element types.
template <class... T>
struct Eraser {
  template <class F>
  using Result = std::invoke_result_t<const F&, const Tile&, TileView<T>...>;

  template <class F, std::size_t... I>
  static ErasedFunction::Form form_of(F function, std::index_sequence<I...> /*arrays*/) {
    if constexpr (std::is_null_pointer_v<F>) {
      return {};
    } else {
      return [function = std::move(function)](const Tile& tile, const TileMemory* arrays,
                                              [[maybe_unused]] double* results) {
        const auto call = [&] { return function(tile, TileView<T>{tile.box(), arrays[I]}...); };
        if constexpr (std::is_void_v<Result<F>>) {
          call();
        } else if constexpr (std::is_arithmetic_v<Result<F>>) {
          *results = static_cast<double>(call());
        } else {
          for (const double value : call()) *results++ = value;
        }
      };
    }
  }

  template <class Host, class Device>
  static ErasedFunction erase(Function<Host, Device> function) {
    if constexpr (!std::is_null_pointer_v<Device>)
      static_assert(std::is_same_v<Result<Host>, Result<Device>>, "both forms must return the same");
    static_assert(results_in<Result<Host>> <= 8, "a reduction has at most 8 values");
    const std::index_sequence_for<T...> arrays;
    return {form_of(std::move(function.on_host), arrays), form_of(std::move(function.on_device), arrays),
            function.is_movable, results_in<Result<Host>>, function.whole_axis};
  }
  template <class F, class... U>
  static ErasedFunction erase(FunctionWithArrays<F, U...> given) {
    ErasedFunction erased = Eraser<T..., U...>::erase(std::move(given.function));
    erased.arrays = std::move(given.arrays);
    return erased;
  }
  template <class Host>
  static ErasedFunction erase(Host function) {
    return erase(Function<Host>{std::move(function)});
  }
  static ErasedFunction erase(ErasedFunction function) { return function; }
};

/// Fields that are transformed, given to a function, and transformed back.
struct RoundTrip {
  /// The function works on the spectrum, and the fields' arrays are in physical space. Or the other way
  /// round.
  bool is_convolution = true;
  ErasedFunction function;
  /// For each trip of a batch in turn, its inputs; and its outputs.
  std::vector<Operand> from;
  std::vector<Operand> to;
  int inputs = 1;
  int outputs = 1;
};

/// For a plan `P`.
template <class P, bool IsConvolution>
struct RoundTrips {
  using Outer = std::conditional_t<IsConvolution, typename P::input_type, typename P::output_type>;
  using Inner = std::conditional_t<IsConvolution, typename P::output_type, typename P::input_type>;

  template <class F>
  static RoundTrip of(std::vector<Operand> from, std::vector<Operand> to, F function) {
    return {IsConvolution, Eraser<Inner>::erase(std::move(function)), std::move(from), std::move(to)};
  }

  template <class... From, class... To, class F>
  static RoundTrip of(const Fields<From...>& from, const Fields<To...>& to, F function) {
    static_assert(sizeof...(From) > 0, "a function needs a field");
    static_assert((std::is_same_v<const From, const Outer> && ...) && (std::is_same_v<To, Outer> && ...),
                  "the fields must have the plan's type, and the results must not be const");
    using Views =
        std::conditional_t<(sizeof...(From) > sizeof...(To)), Eraser<View<From>...>, Eraser<View<To>...>>;
    return {IsConvolution, Views::erase(std::move(function)), from.operands, to.operands, sizeof...(From),
            sizeof...(To)};
  }

 private:
  template <class>
  using View = Inner;
};

}  // namespace detail
}  // namespace poolfft
