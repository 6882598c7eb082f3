// What a convolution does to the tiles of its spectrum, on the pool's threads.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#include <poolfft/poolfft.hpp>

#include "gil.hpp"

namespace poolfft::python {

struct Filter {
  detail::ErasedFunction function;
};

/// `function(address, start, shape, byte_strides)` returns None, or the text of its failure. The caller keeps
/// it alive, since the library drops its copies on any thread.
inline Filter calling(nanobind::handle function) {
  return {detail::Eraser<std::byte>::erase([function](const Tile& tile, const TileView<std::byte>& spectrum) {
    const GilHeld gil;
    const auto tuple = [](const Index3& of) { return nanobind::make_tuple(of[0], of[1], of[2]); };
    const nanobind::object failure =
        function(reinterpret_cast<std::uintptr_t>(spectrum.data()), tuple(tile.box().start),
                 tuple(tile.box().shape), tuple(spectrum.strides()));
    if (!failure.is_none()) throw std::runtime_error{nanobind::str{failure}.c_str()};
  })};
}

}  // namespace poolfft::python
