// Plans on devices, through the public interface.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "../fft3d/trial.hpp"
#include "codelets/device/device.hpp"

namespace poolfft {

/// For tests that hold on "opencl" and on "cuda". They skip where there is no such device.
class OnEachKind : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;

  [[nodiscard]] static std::string kind() { return GetParam(); }
  [[nodiscard]] static RuntimeOptions device_alone();
  /// With a core so slow that the device is worth its share.
  [[nodiscard]] static RuntimeOptions device_and_slow_core();

  /// Allocates as a host program would, apart from any runtime.
  [[nodiscard]] codelets::Device& device() const { return *device_; }

 private:
  std::shared_ptr<codelets::Device> device_;
};

/// By workers of that kind, on all ranks.
Index tasks_on(const Statistics& statistics, const std::string& kind);

/// Whether cores and devices both run tasks of one transform. Speeds decide that, and a busy machine distorts
/// them, so it tries several runtimes.
bool both_kinds_run_tasks(const std::function<TestJob()>& make_job, const std::string& kind);

/// Which of this rank's arrays are on the device.
struct Places {
  bool input = true;
  bool output = true;
};

/// Runs forward and back, on this rank's boxes of one random grid. Of the trial it takes the shape, the type,
/// `in_place` and the options.
void expect_right_on_device(const TestJob& job, codelets::Device& device, const Trial& trial,
                            Places places = {});

}  // namespace poolfft
