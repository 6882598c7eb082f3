// A batch of whole grids. Tiny ones that adjoin are taken together: as one stack of planes, and as one
// matrix for each grid's lines along z. Those of interleaved fields go the same way, for their short rows.
#include "codelets/cpu/composite/composite.hpp"

namespace poolfft::codelets {
namespace {

class GridsCodelet final : public CpuCodelet {
 public:
  GridsCodelet(const tasks::Operation& batch, CpuOptions options) : grids_(batch.grids.value()) {
    tasks::Operation operation{batch.precision, grids_.steps, batch.on_reals};
    result_shape_ = operation.destination_region({{}, grids_.shape}).shape;
    ends_real_ = operation.writes_reals() && !operation.on_reals;
    const Index grid_bytes = grids_.shape.product() * operation.source_element_bytes();
    if (adjoin())
      together_ = std::max<Index>(1, std::min(options.l1_bytes / 2 / grid_bytes, options.tile[0]));
    CpuOptions cached = options;
    cached.arrays_exceed_cache = false;
    // The processor's own prefetcher keeps up with small grids.
    if (!grids_.are_planes) options = cached;
    if (!has_matrices(options) || (together_ == 1 && !grids_.are_planes)) {
      together_ = 1;
      options.tile = grids_.shape;
      planes_ = make_cpu_codelet(operation, options);
      return;
    }
    const auto along_z = std::ranges::find(operation.steps, tasks::z_axis, &tasks::Step::axis);
    if (along_z != operation.steps.end()) {
      tasks::Step step = *along_z;
      step.axis = tasks::y_axis;
      operation.steps.erase(along_z);
      const Index3& shape = ends_real_ ? grids_.shape : result_shape_;
      cached.tile = {together_, shape[0], shape[1] * shape[2]};
      columns_ = make_cpu_codelet({operation.precision, {step}, operation.on_reals}, cached);
      if (ends_real_) spectra_bytes_ = round_up(together_ * grid_bytes, cache_line_bytes);
    }
    element_bytes_ = operation.source_element_bytes();
    options.tile = {together_ * grids_.shape[0], grids_.shape[1], grids_.shape[2]};
    planes_ = make_cpu_codelet(operation, options);
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return spectra_bytes_ + std::max(planes_->scratch_bytes(), columns_ ? columns_->scratch_bytes() : 0);
  }
  [[nodiscard]] std::string description() const override { return "batch " + planes_->description(); }

  void run(const Box& region, tasks::View source, tasks::View destination, double scale,
           std::byte* scratch) const override {
    std::byte* const own = scratch + spectra_bytes_;
    for (Index first = region.start[0]; first < region.end(0); first += together_) {
      const Index count = std::min(together_, region.end(0) - first);
      tasks::Block from = stack(source[0], first, count, grids_.shape, grids_.source_strides);
      const tasks::Block to = stack(destination[0], first, count, result_shape_, grids_.destination_strides);
      if (spectra_bytes_ > 0) {
        const Index3 strides = dense_strides(from.box.shape);
        const tasks::Block spectra{
            from.box, scratch, {strides[0] * element_bytes_, strides[1] * element_bytes_, element_bytes_}};
        run_columns(std::exchange(from, spectra), spectra, count, own);
      }
      planes_->run(from.box, {&from, 1}, {&to, 1}, scale, own);
      if (columns_ && spectra_bytes_ == 0) run_columns(to, to, count, own);
    }
  }

 private:
  [[nodiscard]] bool adjoin() const {
    const auto has_no_gap = [](const Index3& shape, const Index3& strides, Index distance) {
      return shape[0] == 1 || distance == shape[0] * strides[0];
    };
    return has_no_gap(grids_.shape, grids_.source_strides, grids_.source_distance) &&
           has_no_gap(result_shape_, grids_.destination_strides, grids_.destination_distance);
  }

  [[nodiscard]] bool has_matrices(const CpuOptions& options) const {
    const Index3& spectrum = ends_real_ ? grids_.shape : result_shape_;
    const Index3& strides = ends_real_ ? grids_.source_strides : grids_.destination_strides;
    const auto keeps_z = [](const tasks::Step& step) {
      return step.axis != tasks::z_axis || !(tasks::changes_type(step.kind) || step.is_shortened());
    };
    return options.contiguous_axis == tasks::x_axis && std::ranges::all_of(grids_.steps, keeps_z) &&
           (spectrum[1] == 1 || strides[1] == spectrum[2] * strides[2]);
  }

  static tasks::Block stack(const tasks::Block& grids, Index first, Index count, const Index3& shape,
                            Index3 strides) {
    if (shape[0] == 1) strides[0] = grids.strides[0];
    return {{{}, {count * shape[0], shape[1], shape[2]}}, grids.at({first, 0, 0}), strides};
  }

  void run_columns(const tasks::Block& from, const tasks::Block& to, Index count, std::byte* scratch) const {
    const auto matrices = [count](const tasks::Block& planes) {
      const auto [z, y, x] = planes.box.shape;
      return tasks::Block{{{}, {count, z / count, y * x}},
                          planes.data,
                          {z / count * planes.strides[0], planes.strides[0], planes.strides[2]}};
    };
    const tasks::Block source = matrices(from);
    const tasks::Block destination = matrices(to);
    columns_->run(source.box, {&source, 1}, {&destination, 1}, 1, scratch);
  }

  tasks::Grids grids_;
  Index3 result_shape_;
  bool ends_real_ = false;
  Index together_ = 1;
  Index element_bytes_ = 0;
  Index spectra_bytes_ = 0;
  /// All steps, where grids go one by one.
  std::unique_ptr<CpuCodelet> planes_;
  std::unique_ptr<CpuCodelet> columns_;
};

}  // namespace

std::unique_ptr<CpuCodelet> make_grids_codelet(const tasks::Operation& operation, const CpuOptions& options) {
  return std::make_unique<GridsCodelet>(operation, options);
}

}  // namespace poolfft::codelets
