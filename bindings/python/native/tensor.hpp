// The arrays of other libraries, by DLPack.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <poolfft/box.hpp>
#include <vector>

#include "unlocked.hpp"

namespace poolfft::python {

/// Owns what a DLPack capsule held.
struct Tensor {
  nb::ndarray<nb::ro> array;
  bool is_writable = false;
};

inline void bind_tensor(nb::module_& module) {
  const auto consume = [](Tensor* self, nb::handle capsule) {
    nb::ndarray<> writable;
    const bool is_writable = nb::try_cast(capsule, writable, false);
    new (self)
        Tensor{is_writable ? nb::ndarray<nb::ro>{writable} : nb::cast<nb::ndarray<nb::ro>>(capsule, false),
               is_writable};
  };
  const auto layout = [](const Tensor& self) {
    const nb::ndarray<nb::ro>& array = self.array;
    return nb::make_tuple(reinterpret_cast<std::uintptr_t>(array.data()),
                          std::vector<Index>(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                          std::vector<Index>(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                          array.dtype().code, array.dtype().bits * array.dtype().lanes, self.is_writable);
  };
  nb::class_<Tensor>(module, "Tensor").def("__init__", consume).def("layout", layout);
}

}  // namespace poolfft::python
