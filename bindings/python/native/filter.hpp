// What the pool's threads do to the tiles of a function.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#include <poolfft/poolfft.hpp>

#include "c_function.hpp"
#include "casters.hpp"
#include "gil.hpp"

namespace poolfft::python {

struct Filter {
  detail::ErasedFunction function;
};

/// `function` is as `_core.pyi` describes it. The caller keeps it alive, since the library drops its copies
/// on any thread.
inline Filter calling(nanobind::handle function, int views) {
  return {{[function, views](const Tile& tile, const detail::TileMemory* arrays, double* results) {
    const GilHeld gil;
    const auto number = [](const void* address) { return reinterpret_cast<std::uintptr_t>(address); };
    nanobind::list memory;
    for (int view = 0; view < views; ++view)
      memory.append(nanobind::make_tuple(number(arrays[view].data), arrays[view].byte_strides));
    const nanobind::object failure =
        function(tile.box(), nanobind::make_tuple(number(tile.kz()), number(tile.ky()), number(tile.kx())),
                 tile.batch_index(), memory, number(results));
    if (!failure.is_none()) throw std::runtime_error{nanobind::str{failure}.c_str()};
  }}};
}

inline void bind_filter(nanobind::module_& module) {
  using Address = std::uintptr_t;
  const auto compiled = [](Address function, Address context, const std::vector<Index>& element_bytes) {
    return Filter{{bindings::form_of(reinterpret_cast<poolfft_function>(function),
                                     reinterpret_cast<void*>(context), element_bytes)}};
  };
  const auto multiplying = [](int type, Address data, Index3 strides) {
    return Filter{detail::multiplication_by(
        {{reinterpret_cast<void*>(data)}, static_cast<ElementType>(type), strides})};
  };
  const auto describe = [](Filter& self, const std::vector<std::tuple<Address, Index, bool>>& arrays,
                           bool is_movable, std::optional<int> whole_axis, int results) {
    for (const auto& [data, element_bytes, is_written] : arrays)
      self.function.arrays.push_back({{reinterpret_cast<void*>(data)}, element_bytes, is_written});
    self.function.is_movable = is_movable;
    self.function.whole_axis = whole_axis;
    self.function.results = results;
  };
  nanobind::class_<Filter>(module, "Filter")
      .def_static("calling", &calling)
      .def_static("compiled", compiled)
      .def_static("multiplying", multiplying)
      .def("describe", describe, nanobind::arg(), nanobind::arg(), nanobind::arg().none(), nanobind::arg());
}

}  // namespace poolfft::python
