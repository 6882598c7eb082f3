// A packed spectrum goes through the smallest shortened one that holds its modes.
#include <complex>
#include <cstring>

#include "codelets/cpu/composite/composite.hpp"
#include "tasks/packing.hpp"

namespace poolfft::codelets {
namespace {

using tasks::x_axis;
using tasks::y_axis;
using tasks::z_axis;

class PackedCodelet : public CpuCodelet {
 public:
  [[nodiscard]] Index scratch_bytes() const override { return shortened_bytes_ + plain_->scratch_bytes(); }
  [[nodiscard]] std::string description() const override { return "packed " + plain_->description(); }

 protected:
  /// `part` is the shape of the shortened spectrum that goes through scratch at once.
  PackedCodelet(tasks::Operation operation, CpuOptions options, const Index3& part)
      : packing_(std::exchange(operation.packing, nullptr)),
        is_backward_(operation.steps[0].kind == tasks::LineKind::backward),
        row_pitch_(padded_pitch(part[x_axis] * 2 * operation.scalar_bytes())),
        shortened_bytes_(part[z_axis] * part[y_axis] * row_pitch_) {
    options.tile = part;
    for (tasks::Step& step : operation.steps) {
      const Index full = is_backward_ ? step.full_source_length() : step.full_destination_length();
      (is_backward_ ? step.short_source : step.short_destination) =
          part[step.axis] < full ? part[step.axis] : 0;
      options.tile[step.axis] = step.source_length();
    }
    options.disposable_source = options.disposable_source && !is_backward_;
    plain_ = make_cpu_codelet(operation, options);
  }

  std::shared_ptr<const tasks::Packing> packing_;
  bool is_backward_;
  Index row_pitch_;
  Index shortened_bytes_;
  std::unique_ptr<CpuCodelet> plain_;
};

/// Between the packed array and whole lines along z.
template <class Scalar>
class StickCodelet final : public PackedCodelet {
 public:
  StickCodelet(const tasks::Operation& operation, const CpuOptions& options)
      : PackedCodelet(operation, options, {operation.packing->span[z_axis], 1, width}),
        length_(operation.steps[0].length) {}

  void run(const Box& region, tasks::View source, tasks::View destination, double scale,
           std::byte* scratch) const override {
    thread_local std::vector<tasks::Block> blocks;
    auto* const modes = reinterpret_cast<Complex*>((is_backward_ ? source : destination)[0].data);
    for (Index first = region.start[x_axis]; first < region.end(x_axis); first += width) {
      const Index count = std::min(width, region.end(x_axis) - first);
      const Box lines{{0, 0, first}, {length_, 1, count}};
      const tasks::Block shortened{{lines.start, {packing_->span[z_axis], 1, count}},
                                   scratch,
                                   {row_pitch_, row_pitch_, sizeof(Complex)}};
      if (is_backward_) {
        std::memset(scratch, 0, shortened_bytes_);
        for_each_mode(shortened, [&](const tasks::Packing::Place& place, Complex& value) {
          // A real result keeps only the mean of a mode and its missing mirror image.
          value = place.stands_for_two ? modes[place.offset] + modes[place.offset] : modes[place.offset];
        });
        plain_->run(shortened.box, {&shortened, 1}, tasks::narrowed(destination, lines, blocks), scale,
                    scratch + shortened_bytes_);
      } else {
        plain_->run(lines, tasks::narrowed(source, lines, blocks), {&shortened, 1}, scale,
                    scratch + shortened_bytes_);
        for_each_mode(shortened, [&](const tasks::Packing::Place& place, const Complex& value) {
          modes[place.offset] = value;
        });
      }
    }
  }

 private:
  using Complex = std::complex<Scalar>;
  static constexpr Index width = 512 / sizeof(Complex);

  template <class Visit>
  void for_each_mode(const tasks::Block& shortened, Visit visit) const {
    const Index* starts = &packing_->stick_starts[shortened.box.start[x_axis] - packing_->first_stick];
    const tasks::Packing::Place* const places = packing_->places.data();
    const Index pitch = row_pitch_ / Index{sizeof(Complex)};
    for (Index stick = 0; stick < shortened.box.shape[x_axis]; ++stick) {
      Complex* const line = reinterpret_cast<Complex*>(shortened.data) + stick;
      for (Index mode = starts[stick], end = starts[stick + 1]; mode < end; ++mode)
        visit(places[mode], line[places[mode].z * pitch]);
    }
  }

  Index length_;
};

/// Between a row of sticks and a whole plane.
template <class Scalar>
class StickPlaneCodelet final : public PackedCodelet {
 public:
  StickPlaneCodelet(const tasks::Operation& operation, const CpuOptions& options)
      : PackedCodelet(operation, options,
                      {1, operation.packing->span[y_axis], operation.packing->span[x_axis]}) {
    for (const tasks::Step& step : operation.steps) plane_[step.axis] = step.length;
    for (const auto& [y, x] : packing_->sticks)
      offsets_.push_back(y * row_pitch_ + x * Index{sizeof(Complex)});
    std::vector<bool> is_stick(shortened_bytes_ / sizeof(Complex));
    for (const Index offset : offsets_) is_stick[offset / sizeof(Complex)] = true;
    for (Index y = 0; y < packing_->span[y_axis] && is_backward_; ++y) {
      for (Index x = 0; x < packing_->span[x_axis]; ++x) {
        const Index offset = y * row_pitch_ + x * Index{sizeof(Complex)};
        if (!is_stick[offset / sizeof(Complex)]) holes_.push_back(offset);
      }
    }
  }

  void run(const Box& region, tasks::View source, tasks::View destination, double scale,
           std::byte* scratch) const override {
    thread_local std::vector<tasks::Block> blocks;
    // All planes have their zeros in the same places.
    for (const Index hole : holes_) std::memset(scratch + hole, 0, sizeof(Complex));
    for (Index z = region.start[z_axis]; z < region.end(z_axis); ++z) {
      const Box plane{{z, 0, 0}, plane_};
      const tasks::Block shortened{{plane.start, {1, packing_->span[y_axis], packing_->span[x_axis]}},
                                   scratch,
                                   {shortened_bytes_, row_pitch_, sizeof(Complex)}};
      if (is_backward_) {
        for_each_stick(source, z, scratch, [](const std::byte* in_row, std::byte* in_plane) {
          std::memcpy(in_plane, in_row, sizeof(Complex));
        });
        plain_->run(shortened.box, {&shortened, 1}, tasks::narrowed(destination, plane, blocks), scale,
                    scratch + shortened_bytes_);
      } else {
        plain_->run(plane, tasks::narrowed(source, plane, blocks), {&shortened, 1}, scale,
                    scratch + shortened_bytes_);
        for_each_stick(destination, z, scratch, [](std::byte* in_row, const std::byte* in_plane) {
          std::memcpy(in_row, in_plane, sizeof(Complex));
        });
      }
    }
  }

 private:
  using Complex = std::complex<Scalar>;

  template <class Visit>
  void for_each_stick(tasks::View rows, Index z, std::byte* plane, Visit visit) const {
    for (const tasks::Block& block : rows) {
      if (!spans(block.box, z_axis, z)) continue;
      std::byte* in_row = block.at({z, 0, block.box.start[x_axis]});
      const Index stride = block.strides[x_axis];
      for (const Index offset :
           std::span{offsets_}.subspan(block.box.start[x_axis], block.box.shape[x_axis])) {
        visit(in_row, plane + offset);
        in_row += stride;
      }
    }
  }

  Index3 plane_{1, 1, 1};
  std::vector<Index> offsets_;
  std::vector<Index> holes_;
};

template <class Scalar>
std::unique_ptr<CpuCodelet> make_packed(const tasks::Operation& operation, const CpuOptions& options) {
  if (operation.transforms(z_axis)) return std::make_unique<StickCodelet<Scalar>>(operation, options);
  return std::make_unique<StickPlaneCodelet<Scalar>>(operation, options);
}

}  // namespace

std::unique_ptr<CpuCodelet> make_packed_codelet(const tasks::Operation& operation,
                                                const CpuOptions& options) {
  return operation.precision == tasks::Precision::float32 ? make_packed<float>(operation, options)
                                                          : make_packed<double>(operation, options);
}

}  // namespace poolfft::codelets
