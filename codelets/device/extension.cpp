#include "codelets/device/extension.hpp"

#include "codelets/device/blocks.hpp"

namespace poolfft::codelets::device {

using tasks::Block;
using tasks::LineKind;

Extension::Extension(const tasks::Step& step) : step_(step), is_sine_(step.kind >= LineKind::dst1) {
  const int type =
      1 + static_cast<int>(step.kind) - static_cast<int>(is_sine_ ? LineKind::dst1 : LineKind::dct1);
  // Half-integer indices become the odd ones of a line twice as long.
  const Places whole{is_sine_ ? 1 : 0, 1};
  const Places halves{1, 2};
  values_ = type == 2 || type == 4 ? halves : whole;
  results_ = type >= 3 ? halves : whole;
  period_ = step.gain() * values_.spacing * results_.spacing;
}

void Extension::gather(const Mover& move, const Block& from, const Block& lines,
                       const Conversion& conversion) const {
  // The terms that count once: position 0 is its own image, and type 3 gives its last sine half the weight.
  const Index first = values_.origin == 0 ? 1 : 0;
  const Index end = step_.length - (step_.kind == LineKind::dst3 ? 1 : 0);
  const Block values = resampled(lines, step_.axis, 0, step_.length, values_.origin, values_.spacing);
  const Block images = resampled(lines, step_.axis, first, end - first,
                                 period_ - values_.origin - first * values_.spacing, -values_.spacing);
  if (!is_sine_) {
    for (const Block& to : {values, images}) move(to.box, from, to, conversion);
    return;
  }
  // The spectrum of an odd line is the sum of sines times -i, so the line is multiplied by i.
  const auto imaginary_parts = [&](Block block) {
    block.data += move.precision == tasks::Precision::float32 ? 4 : 8;
    return block;
  };
  for (const auto& [to, sign] : {std::pair{values, 1.0}, {images, -1.0}}) {
    move(to.box, from, imaginary_parts(to), {.from_reals = true, .to_reals = true, .scale = sign});
    if (conversion.from_reals || from.box.empty()) continue;
    move(to.box, imaginary_parts(from), to,
         {.from_reals = true, .to_reals = true, .scale = conversion.conjugates ? sign : -sign});
  }
}

Block Extension::result_in(const Block& lines) const {
  return resampled(lines, step_.axis, 0, step_.destination_length(), results_.origin, results_.spacing);
}

}  // namespace poolfft::codelets::device
