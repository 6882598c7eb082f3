#include "plan_rig.hpp"

#include <vector>

namespace poolfft {
namespace {

/// Bytes that the plan sees on the device or on the host, and that the test sees on the host.
class Storage {
 public:
  Storage(codelets::Device& device, Index bytes, bool on_device) : device_(device), twin_(bytes) {
    if (on_device && bytes > 0) memory_ = device.allocate(bytes);
  }

  template <class T>
  T* for_plan() {
    return reinterpret_cast<T*>(memory_ != nullptr ? memory_.get() : twin_.data());
  }
  template <class T>
  T* for_test() {
    return reinterpret_cast<T*>(twin_.data());
  }

  void upload() { copy(block(twin_.data(), false), block(memory_.get(), true)); }
  void download() { copy(block(memory_.get(), true), block(twin_.data(), false)); }

 private:
  [[nodiscard]] tasks::Block block(std::byte* data, bool on_device) const {
    return {{{}, {1, 1, twin_.size() / 4}}, data, {0, 0, 4}, on_device};
  }
  void copy(const tasks::Block& from, const tasks::Block& to) {
    if (memory_ == nullptr) return;
    EXPECT_EQ(device_.finish(nullptr), 0);
    EXPECT_EQ(device_.copy(from, to, 4), 0);
  }

  codelets::Device& device_;
  std::vector<std::byte> twin_;
  std::shared_ptr<std::byte> memory_;
};

/// This rank's part of a grid.
struct Portion {
  Index3 grid;
  Box box;
  Index3 strides;

  [[nodiscard]] Index span() const {
    if (box.empty()) return 0;
    return 1 + (box.shape[0] - 1) * strides[0] + (box.shape[1] - 1) * strides[1] +
           (box.shape[2] - 1) * strides[2];
  }

  /// Calls `visit(offset in the array, position in the grid)`.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Point& point : Points{box, strides, grid}) {
      const auto [z, y, x] = point.index;
      visit(point.offset, (z * grid[1] + y) * grid[2] + x);
    }
  }

  template <class T>
  [[nodiscard]] double error(const T* array, const oracle::Grid& whole) const {
    if (box.empty()) return 0;
    std::vector<T> actual;
    oracle::Grid expected;
    for_each([&](Index offset, Index position) {
      actual.push_back(array[offset]);
      expected.push_back(whole[position]);
    });
    return oracle::relative_error(actual, expected);
  }
};

template <class Input>
void expect_right_as(const TestJob& job, codelets::Device& device, const Trial& trial, Places places) {
  using Output = typename Plan<Input>::output_type;
  const Plan<Input> plan{job.runtime, trial.shape, trial.options};
  const Portion field{trial.shape, plan.input_box(), plan.input_strides()};
  const Portion spectrum{trial.output_shape(), plan.output_box(), plan.output_strides()};
  Storage input{device, (trial.in_place ? plan.buffer_size() : field.span()) * Index{sizeof(Input)},
                places.input};
  Storage separate{device, trial.in_place ? 0 : spectrum.span() * Index{sizeof(Output)}, places.output};
  Storage& output = trial.in_place ? input : separate;

  const std::vector<Input> values = oracle::random_values<Input>(trial.shape.product(), 1);
  const oracle::Grid original = oracle::exact(values);
  const oracle::Grid transformed =
      trial.is_real() ? oracle::real_to_complex(original, trial.shape, trial.options.real_axis)
                      : oracle::transform(original, trial.shape, oracle::Sign::forward);
  const double bound = oracle::error_bound<Input>(trial.shape.product());
  field.for_each([&](Index offset, Index position) { input.for_test<Input>()[offset] = values[position]; });
  input.upload();

  plan.forward(input.for_plan<Input>(), output.for_plan<Output>());
  output.download();
  EXPECT_LE(spectrum.error(output.for_test<Output>(), transformed), bound);
  if (!trial.in_place) {
    input.download();
    EXPECT_EQ(field.error(input.for_test<Input>(), original), 0) << "the input has changed";
    field.for_each([&](Index offset, Index /*position*/) { input.for_test<Input>()[offset] = {}; });
    input.upload();
  }

  plan.backward(output.for_plan<Output>(), input.for_plan<Input>());
  input.download();
  EXPECT_LE(field.error(input.for_test<Input>(), original), 2 * bound);
  if (!trial.in_place) {
    output.download();
    EXPECT_LE(spectrum.error(output.for_test<Output>(), transformed), bound) << "the spectrum has changed";
  }
}

}  // namespace

void OnEachKind::SetUp() {
  const auto wanted = kind() == "cuda" ? codelets::DeviceKind::cuda : codelets::DeviceKind::opencl;
  const std::vector<codelets::DeviceDescription> devices = codelets::list_devices(wanted);
  if (devices.empty()) GTEST_SKIP() << "no " << kind() << " device: " << codelets::why_no_devices(wanted);
  device_ = codelets::open_device(devices.front(), 0);
}

RuntimeOptions OnEachKind::device_alone() { return {.devices = kind()}; }

RuntimeOptions OnEachKind::device_and_slow_core() {
  return {.workers = 1, .devices = "cpu," + kind(), .inject = "slow:worker=0,factor=10"};
}

Index tasks_on(const Statistics& statistics, const std::string& kind) {
  Index tasks = 0;
  for (const RankStatistics& rank : statistics.ranks) {
    for (const WorkerStatistics& worker : rank.workers) {
      for (const Index count : worker.tasks) tasks += worker.device == kind ? count : 0;
    }
  }
  return tasks;
}

bool both_kinds_run_tasks(const std::function<TestJob()>& make_job, const std::string& kind) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    const Statistics statistics =
        run(make_job(), {.shape = {48, 48, 48}, .options = {.grain = 48}}).statistics;
    if (tasks_on(statistics, "cpu") > 0 && tasks_on(statistics, kind) > 0) return true;
  }
  return false;
}

void expect_right_on_device(const TestJob& job, codelets::Device& device, const Trial& trial, Places places) {
  SCOPED_TRACE(to_string(trial.shape) + " of type " + std::to_string(static_cast<int>(trial.type)) +
               (trial.in_place ? ", in place" : "") + (places.input ? "" : ", host input") +
               (places.output ? "" : ", host output"));
  if (trial.type == ElementType::float32) expect_right_as<float>(job, device, trial, places);
  if (trial.type == ElementType::float64) expect_right_as<double>(job, device, trial, places);
  if (trial.type == ElementType::complex64) expect_right_as<std::complex<float>>(job, device, trial, places);
  if (trial.type == ElementType::complex128) expect_right_as<Complex>(job, device, trial, places);
}

}  // namespace poolfft
