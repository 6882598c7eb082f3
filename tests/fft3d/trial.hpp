// One call of one plan, checked against the oracle. Serves the tests in one process and those on ranks.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <optional>
#include <string>

#include <poolfft/poolfft.hpp>

#include "support/oracle.hpp"

namespace poolfft {

using Complex = std::complex<double>;

inline constexpr std::array element_types{ElementType::complex128, ElementType::complex64,
                                          ElementType::float64, ElementType::float32};
inline constexpr std::array directions{Direction::forward, Direction::backward};
inline constexpr std::array norms{Norm::backward, Norm::ortho, Norm::forward, Norm::none};

/// A runtime, and the communicator on which the test itself compares results.
struct TestJob {
  explicit TestJob(const RuntimeOptions& options = {}) : runtime(options) {}
  explicit TestJob(MPI_Comm ranks, const RuntimeOptions& options = {})
      : runtime(ranks, options), communicator(ranks) {}

  Runtime runtime;
  MPI_Comm communicator = MPI_COMM_NULL;
};

enum class Arrays { host, library };

struct Trial {
  Index3 shape;
  ElementType type = ElementType::complex128;
  Direction direction = Direction::forward;
  bool in_place = false;
  Arrays arrays = Arrays::host;
  PlanOptions options{};
  CallOptions call{};
  /// Runs a `Redistribution` of global indices instead of a transform of random data.
  bool redistribution = false;

  [[nodiscard]] bool is_real() const { return type == ElementType::float32 || type == ElementType::float64; }
  [[nodiscard]] Index3 output_shape() const {
    return is_real() && !redistribution ? oracle::halved(shape, options.real_axis) : shape;
  }
};

/// Prime lengths need FFTW, and this grain needs the workers.
inline const Trial busy_trial{.shape = {16, 17, 19}, .options = {.grain = 8}};

struct Outcome {
  /// The whole grid, on every rank.
  oracle::Grid result;
  Statistics statistics;
  /// Which memory changed although it must not, on any rank. Empty if none did.
  std::string damage;
};

/// Surrounds the arrays with NaN, so that a stray read spoils the result and a stray write shows as damage.
/// The host's arrays are aligned only to their element type, and are null on a rank with an empty box.
Outcome run(const TestJob& job, const Trial& trial);

/// The same verdict on all ranks, so they can leave a test together.
testing::AssertionResult is_right(const TestJob& job, const Trial& trial);
/// Tries both directions, in and out of place.
testing::AssertionResult is_right_every_way(const TestJob& job, Trial trial);

std::optional<Error> error_of(const std::function<void()>& action);
/// Whether the action throws an `Error` of this kind, with `mention` in its message.
testing::AssertionResult refuses(ErrorKind kind, const std::function<void()>& action,
                                 const std::string& mention = "");

}  // namespace poolfft
