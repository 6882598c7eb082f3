#include "codelets/cpu/codelet.hpp"

#include <hwy/highway.h>

#include <algorithm>

#include <poolfft/error.hpp>

#include "codelets/cpu/composite/nyquist_lines.hpp"
#include "codelets/cpu/copy.hpp"
#include "codelets/cpu/fftw_lines.hpp"
#include "codelets/cpu/long_trigonometric_lines.hpp"
#include "codelets/cpu/simd/large_planes.hpp"
#include "codelets/cpu/simd/lines.hpp"
#include "codelets/cpu/simd/regular_lines.hpp"
#include "codelets/cpu/simd/tiles.hpp"

namespace poolfft::codelets {
namespace {

using tasks::Block;
using tasks::Operation;
using tasks::Step;
using tasks::View;

class CopyCodelet final : public CpuCodelet {
 public:
  CopyCodelet(const Operation& operation, const CpuOptions& options)
      : type_{operation.precision, operation.on_reals}, contiguous_axis_(options.contiguous_axis) {}

  [[nodiscard]] Index scratch_bytes() const override { return 0; }
  [[nodiscard]] std::string description() const override { return "copy"; }

  void run(const Box& region, View source, View destination, double scale,
           std::byte* /*scratch*/) const override {
    copy_region(type_, region, contiguous_axis_, source, destination, scale);
  }

 private:
  ElementType type_;
  int contiguous_axis_;
};

void check(const Step& step, bool on_reals) {
  const auto refuse = [&](const std::string& reason) {
    throw Error(ErrorKind::argument, "a line of length " + std::to_string(step.length) + " " + reason);
  };
  if (step.kind == tasks::LineKind::dct1 && step.length < 2) refuse("is too short for a DCT of type I");
  if (on_reals && !tasks::is_trigonometric(step.kind)) refuse("stays real only under a DCT or DST");
  if (step.source_length() > step.full_source_length() ||
      step.destination_length() > step.full_destination_length()) {
    refuse("has fewer values than it is to be shortened to");
  }
}

std::unique_ptr<LineTransform> make_transform(const simd::Kernels* kernels, const Operation& operation,
                                              const Step& step, const CpuOptions& options) {
  if (step.joined_modes > 0) {
    return make_nyquist_lines(operation.precision, step,
                              make_transform(kernels, operation, with_both_signs(step), options));
  }
  if (kernels == nullptr) return make_fftw_lines(operation.precision, step, operation.on_reals, options);
  // With a line in each lane, a few long DCTs leave most lanes idle.
  const Index lines_in_tile = options.tile[(step.axis + 1) % 3] * options.tile[(step.axis + 2) % 3];
  const bool is_long = tasks::is_trigonometric(step.kind) && step.length >= 192;
  const bool has_few_lines = lines_in_tile > 0 && lines_in_tile < kernels->lanes;
  std::unique_ptr<LineTransform> lines =
      is_long && has_few_lines ? nullptr : simd::make_lines(*kernels, step, operation.on_reals, options);
  if (!lines && is_long) {
    lines =
        make_long_trigonometric_lines(operation.precision, step, operation.on_reals, options,
                                      [&](const Step& fourier, const CpuOptions& own) {
                                        return make_transform(kernels, {operation.precision}, fourier, own);
                                      });
  }
  return lines ? std::move(lines) : make_fftw_lines(operation.precision, step, operation.on_reals, options);
}

/// Neighbouring lines are taken along the contiguous axis, or else along the one that likely comes next.
AxisRoles roles_of(int axis, int contiguous_axis, const Box& region) {
  int line = contiguous_axis;
  if (axis == contiguous_axis) line = axis == tasks::y_axis ? tasks::x_axis : tasks::y_axis;
  const int sheet = 3 - axis - line;
  return region.shape[line] == 1 ? AxisRoles{axis, sheet, line} : AxisRoles{axis, line, sheet};
}

/// Whether a step leaves as many values as it found, of the same type, and so may take any turn.
bool keeps_its_line(const Step& step) { return !step.is_shortened() && !tasks::changes_type(step.kind); }

/// The lines of `box` along an axis, where one block holds each side.
simd::RegularBatch regular_batch(const Box& box, const Step& step, AxisRoles roles, const Block& from,
                                 const Block& to) {
  const auto segment_of = [&](const Block& block, Index length) {
    return Segment{0,
                   length,
                   block.at(box.start),
                   block.strides[roles.element],
                   block.strides[roles.line],
                   block.strides[roles.sheet]};
  };
  const Index lines = box.shape[roles.line];
  const Index sheets = box.shape[roles.sheet];
  const bool adjoin = from.strides[roles.sheet] == lines * from.strides[roles.line] &&
                      to.strides[roles.sheet] == lines * to.strides[roles.line];
  return {segment_of(from, step.source_length()), segment_of(to, step.destination_length()),
          adjoin ? lines * sheets : lines, adjoin ? 1 : sheets};
}

/// Runs all steps on one slice of the region after another, so that the slice stays in the cache.
class TransformCodelet final : public CpuCodelet {
 public:
  TransformCodelet(const Operation& operation, const CpuOptions& options)
      : steps_(operation.steps), contiguous_axis_(options.contiguous_axis) {
    for (const Step& step : steps_) check(step, operation.on_reals);
    // Whole lines stream in from memory faster than tiles do.
    if (steps_.back().axis == contiguous_axis_ && std::ranges::all_of(steps_, keeps_its_line)) {
      std::ranges::reverse(steps_);
    }
    if (steps_.size() > 1) plan_intermediate(operation, options);
    plan_steps(operation, options);
    Index bytes = large_planes_ ? large_planes_->scratch_bytes() : 0;
    for (const auto& transform : transforms_) bytes = std::max(bytes, transform->scratch_bytes());
    step_scratch_bytes_ = round_up(bytes, cache_line_bytes);
    for (std::size_t index = 0; index < steps_.size() && options.arrays_fit_l2(); ++index)
      regular_[index] = dynamic_cast<const simd::RegularLines*>(transforms_[index].get());
  }

  [[nodiscard]] Index scratch_bytes() const override { return step_scratch_bytes_ + intermediate_bytes_; }

  [[nodiscard]] std::string description() const override {
    std::string text;
    for (const auto& transform : transforms_)
      text.append(text.empty() ? "" : ", ").append(transform->description());
    return text;
  }

  void run(const Box& region, View source, View destination, double scale,
           std::byte* scratch) const override {
    if (region.empty()) return;
    if (steps_.size() != 2) {
      run_slice(region, source, destination, scale, scratch);
      return;
    }
    for (Box slice = region; slice.start[slice_axis_] < region.end(slice_axis_);
         slice.start[slice_axis_] += slice_thickness_) {
      slice.shape[slice_axis_] =
          std::min(slice_thickness_, region.end(slice_axis_) - slice.start[slice_axis_]);
      if (!large_planes_ || !large_planes_->run(slice, source, destination, scale, scratch))
        run_slice(slice, source, destination, scale, scratch);
    }
  }

 private:
  enum class Place { destination, source, scratch };

  void plan_steps(const Operation& operation, const CpuOptions& options) {
    const simd::Kernels* const kernels =
        options.fftw_only ? nullptr : &simd::kernels_for(operation.precision, options.simd_target);
    const std::size_t row_step = std::ranges::find(steps_, contiguous_axis_, &Step::axis) - steps_.begin();
    if (steps_.size() != 2 || row_step == steps_.size()) {
      for (const Step& step : steps_)
        transforms_.push_back(make_transform(kernels, operation, step, options));
      return;
    }
    transforms_.resize(2);
    transforms_[row_step] = make_transform(kernels, operation, steps_[row_step], options);
    const Step& columns = steps_[1 - row_step];
    const bool finds_rows_cached = row_step == 0 && intermediate_place_ == Place::destination;
    // A larger slice would leave even the last cache before its turn comes.
    const Index slice_bytes = slice_thickness_ * intermediate_strides_[slice_axis_];
    if (!finds_rows_cached && transforms_[row_step]->fetches_upcoming() &&
        !simd::is_outermost(columns.axis, options) && slice_bytes <= 3 * options.l2_bytes) {
      upcoming_limit_bytes_ = 2 * slice_bytes;
    }

    CpuOptions column_options = options;
    if (finds_rows_cached || upcoming_limit_bytes_ > 0) column_options.arrays_exceed_cache = false;
    if (kernels != nullptr) large_planes_ = simd::LargePlanes::make(*kernels, operation, options);
    if (large_planes_) slice_thickness_ = 1;
    // Views that the large planes cannot take must give the same bits.
    transforms_[1 - row_step] =
        large_planes_
            ? simd::make_across_lines(*kernels, large_planes_->column_radices(), columns, column_options)
            : make_transform(kernels, operation, columns, column_options);
  }

  void plan_intermediate(const Operation& operation, const CpuOptions& options) {
    const Index element_bytes = ElementType{operation.precision, operation.on_reals}.bytes();
    bool fits_source = operation.source_element_bytes() == element_bytes;
    bool fits_destination = operation.destination_element_bytes() == element_bytes;
    // What lies between any two steps: the first has been done, and the last has not.
    Index3 shape{1, 1, 1};
    for (const Step& step : steps_) {
      shape[step.axis] = std::max(&step == &steps_.front() ? 0 : step.source_length(),
                                  &step == &steps_.back() ? 0 : step.destination_length());
      fits_source &= shape[step.axis] <= step.source_length();
      fits_destination &= shape[step.axis] <= step.destination_length();
    }
    intermediate_shape_ = shape;
    if (steps_.size() == 2) {
      slice_axis_ = 3 - steps_[0].axis - steps_[1].axis;
      // Small planes go several at a time, since starting a step costs more than leaving the first cache.
      const Index least = slice_axis_ == contiguous_axis_ ? 2 * cache_line_bytes / element_bytes : 1;
      slice_thickness_ = std::max(least, 2 * options.l1_bytes / (shape.product() * element_bytes));
      if (options.tile[slice_axis_] > 0) {
        slice_thickness_ = std::min(slice_thickness_, options.tile[slice_axis_]);
      }
      shape[slice_axis_] = slice_thickness_;
    }

    const AxisRoles order = roles_of(contiguous_axis_, contiguous_axis_, {.shape = shape});
    const auto pitch = [](Index bytes) { return bytes > 2 * cache_line_bytes ? padded_pitch(bytes) : bytes; };
    intermediate_strides_[order.element] = element_bytes;
    intermediate_strides_[order.line] = pitch(shape[order.element] * element_bytes);
    intermediate_strides_[order.sheet] = pitch(shape[order.line] * intermediate_strides_[order.line]);
    const Index bytes = shape[order.sheet] * intermediate_strides_[order.sheet];

    if (fits_destination) {
      intermediate_place_ = Place::destination;
    } else if (fits_source && options.disposable_source) {
      intermediate_place_ = Place::source;
    } else {
      intermediate_place_ = Place::scratch;
      intermediate_bytes_ = bytes;
    }
  }

  /// Contiguous lines are the best time to wait for memory, so they fetch for the other step as well: the
  /// next slice of its source, or this one of its destination.
  [[nodiscard]] Upcoming upcoming(const Box& slice, View array, bool is_source) const {
    const Block& block =
        *std::ranges::max_element(array, {}, [](const Block& part) { return part.box.size(); });
    const Index stride = block.strides[slice_axis_];
    const Index planes = slice.shape[slice_axis_];
    if (stride <= 0 || planes * stride > upcoming_limit_bytes_) return {};
    const Index first = slice.start[slice_axis_] + (is_source ? planes : 0) - block.box.start[slice_axis_];
    return {block.data + first * stride, planes * stride};
  }

  void run_slice(const Box& slice, View source, View destination, double scale, std::byte* scratch) const {
    Block in_scratch{slice, scratch + step_scratch_bytes_, intermediate_strides_};
    for (const Step& step : steps_) in_scratch.box.shape[step.axis] = intermediate_shape_[step.axis];
    View intermediate{&in_scratch, 1};
    if (intermediate_place_ == Place::destination) intermediate = destination;
    if (intermediate_place_ == Place::source) intermediate = source;

    Box box = slice;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      const bool last = index + 1 == steps_.size();
      const View from = index == 0 ? source : intermediate;
      const View to = last ? destination : intermediate;
      const AxisRoles roles = roles_of(step.axis, contiguous_axis_, box);
      if (regular_[index] == nullptr || from.size() != 1 || to.size() != 1 ||
          !regular_[index]->run_regular(regular_batch(box, step, roles, from[0], to[0]), last ? scale : 1,
                                        scratch)) {
        for_each_batch(box, step, roles, from, to, [&](Batch batch) {
          if (step.axis == contiguous_axis_ && upcoming_limit_bytes_ > 0)
            batch.upcoming = upcoming(slice, last ? source : destination, last);
          transforms_[index]->run(batch, last ? scale : 1, scratch);
        });
      }
      box.shape[step.axis] = step.destination_length();
    }
  }

  std::vector<Step> steps_;
  std::vector<std::unique_ptr<LineTransform>> transforms_;
  std::array<const simd::RegularLines*, 3> regular_{};  // Those of them that may take the short way.
  std::unique_ptr<simd::LargePlanes> large_planes_;
  int contiguous_axis_;
  Index step_scratch_bytes_ = 0;

  int slice_axis_ = tasks::z_axis;
  Index slice_thickness_ = 1;
  Index upcoming_limit_bytes_ = 0;  // Where 0, each step fetches for itself.
  Place intermediate_place_ = Place::destination;
  Index3 intermediate_shape_;
  Index3 intermediate_strides_;
  Index intermediate_bytes_ = 0;
};

}  // namespace

std::unique_ptr<CpuCodelet> make_cpu_codelet(const Operation& operation, const CpuOptions& options) {
  if (operation.steps.empty()) return std::make_unique<CopyCodelet>(operation, options);
  return std::make_unique<TransformCodelet>(operation, options);
}

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const simd::Kernels& kernels : simd::runnable_kernels<double>()) names.push_back(kernels.target);
  return names;
}

std::string highway_version() {
  return std::to_string(HWY_MAJOR) + "." + std::to_string(HWY_MINOR) + "." + std::to_string(HWY_PATCH);
}

}  // namespace poolfft::codelets
