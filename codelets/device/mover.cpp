#include "codelets/device/mover.hpp"

#include <bit>
#include <utility>

#include "codelets/device/blocks.hpp"

namespace poolfft::codelets::device {
namespace {

/// A tile is a row where both sides run the same way, and else a square, so that reads and writes both use
/// whole cache lines. It takes in further axes where those are too short.
void shape_tiles(MoveGrid& grid, bool transposes) {
  unsigned left = POOLFFT_MOVE_GROUP_BITS;
  const auto grow = [&](int place, unsigned most) {
    const auto needed =
        static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(grid.shape[place] - 1)));
    const unsigned added = std::min({needed - grid.tile_bits[place], most, left});
    grid.tile_bits[place] += added;
    left -= added;
  };
  grow(2, transposes ? left / 2 : left);
  grow(1, left);
  grow(2, left);
  grid.tile_bits[0] = left;
  for (int place = 0; place < 3; ++place) {
    grid.tiles[place] = tasks::divide_up(grid.shape[place], Index{1} << grid.tile_bits[place]);
  }
}

}  // namespace

void Mover::operator()(const Box& region, const tasks::Block& from, const tasks::Block& to,
                       const Conversion& conversion) const {
  const Box box = intersection(region, intersection(from.box, to.box));
  if (box.empty()) return;
  tasks::AxisOrder order = order_of(box.shape, to.strides);
  const int fastest_read = order_of(box.shape, from.strides)[2];
  if (fastest_read == order[0]) std::swap(order[0], order[1]);

  Move move{.precision = precision,
            .from = from.at(box.start),
            .to = to.at(box.start),
            .real_factor = conversion.scale,
            .imaginary_factor = conversion.conjugates ? -conversion.scale : conversion.scale};
  const Index scalar_bytes = precision == tasks::Precision::float32 ? 4 : 8;
  for (int place = 0; place < 3; ++place) {
    move.grid.shape[place] = box.shape[order[place]];
    move.grid.from_strides[place] = from.strides[order[place]] / scalar_bytes;
    move.grid.to_strides[place] = to.strides[order[place]] / scalar_bytes;
  }
  move.grid.reads_imaginary = conversion.from_reals ? 0 : 1;
  move.grid.writes_imaginary = conversion.to_reals ? 0 : 1;
  move.grid.is_plain_copy =
      conversion.scale == 1 && !conversion.conjugates && !conversion.adds && !conversion.multiplies ? 1 : 0;
  move.grid.multiplies = conversion.multiplies ? 1 : 0;
  move.grid.adds = conversion.adds ? 1 : 0;
  shape_tiles(move.grid, fastest_read != order[2]);
  backend.move(queue, move);
}

}  // namespace poolfft::codelets::device
