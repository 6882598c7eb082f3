// A function of the C interface, as the library calls it.
#pragma once

#include <poolfft.h>

#include <string>
#include <vector>

#include <poolfft/error.hpp>
#include <poolfft/tile.hpp>

namespace poolfft::bindings {

inline poolfft_box c_box(const Box& box) {
  return {{box.start[0], box.start[1], box.start[2]}, {box.shape[0], box.shape[1], box.shape[2]}};
}

/// For views with elements of these sizes.
inline detail::ErasedFunction::Form form_of(poolfft_function function, void* context,
                                            const std::vector<Index>& element_bytes) {
  if (function == nullptr) return {};
  return [=](const Tile& tile, const detail::TileMemory* arrays, double* results) {
    thread_local std::vector<poolfft_view> views;
    views.clear();
    for (const Index bytes : element_bytes) {
      const auto [z, y, x] = arrays->byte_strides;
      views.push_back({arrays++->data, {z / bytes, y / bytes, x / bytes}, bytes});
    }

    const poolfft_tile work{c_box(tile.box()),
                            {tile.kz(), tile.ky(), tile.kx()},
                            views.data(),
                            std::ssize(views),
                            results,
                            tile.stream(),
                            tile.batch_index(),
                            tile.is_packed() ? 1 : 0};
    if (const int code = function(&work, context); code != 0)
      throw Error(ErrorKind::failure, "the function returned " + std::to_string(code));
  };
}

}  // namespace poolfft::bindings
