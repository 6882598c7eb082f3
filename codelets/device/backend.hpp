// All that differs between CUDA and OpenCL: raw memory, queues, events and launches.
//
// Each back end is a module that is loaded on demand. Its functions throw std::system_error with an errno,
// which is ENOMEM where a smaller request might succeed.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include <poolfft/export.hpp>

#include "codelets/device/device.hpp"
#include "codelets/device/move_kernel.h"

namespace poolfft::codelets::device {

/// Its text is only what it was given: the errno is a rough translation, for programs.
class BackendError final : public std::system_error {
 public:
  BackendError(std::errc code, const std::string& text)
      : system_error(std::make_error_code(code)), text_(text) {}
  [[nodiscard]] const char* what() const noexcept override { return text_.what(); }

 private:
  std::runtime_error text_;
};

[[noreturn]] inline void fail(std::errc code, const std::string& what) { throw BackendError{code, what}; }

/// Runs its work in order, and apart from other queues.
using Queue = void*;
enum class Lane { upload, compute, download };

/// A point in a queue. One that was never recorded has passed.
class Event {
 public:
  virtual ~Event() = default;
  /// Moves it to the present end of `queue`, and has the device start on the work before it.
  virtual void record(Queue queue) = 0;
  /// What is put in `queue` from now on waits for the point that was last recorded.
  virtual void hold(Queue queue) = 0;
  virtual void wait() = 0;
  [[nodiscard]] virtual bool has_passed() = 0;
};

/// Rows of bytes, on the host and on the device. No pitch is under `row_bytes` or over `largest_pitch`,
/// unless there is only one row.
struct Rows {
  static constexpr Index largest_pitch = INT32_MAX;

  std::byte* host = nullptr;
  std::byte* device = nullptr;
  Index row_bytes = 0;
  Index count = 1;
  Index host_pitch = 0;
  Index device_pitch = 0;
};

/// One launch of `move_element`.
struct Move {
  tasks::Precision precision = tasks::Precision::float64;
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  MoveGrid grid{};
  double real_factor = 1;
  double imaginary_factor = 1;

  [[nodiscard]] unsigned groups() const { return grid.tiles[0] * grid.tiles[1] * grid.tiles[2]; }
};

/// Unscaled transforms of dense arrays that follow one another. The last length varies fastest, and is the
/// real one. In place, a row of reals is padded to the size of its spectrum.
struct FftShape {
  tasks::Precision precision = tasks::Precision::float64;
  tasks::LineKind kind = tasks::LineKind::forward;
  std::vector<Index> lengths;  ///< Each at least 2.
  Index batch = 1;
  /// For complex lines: they lie side by side instead, so that the batch varies fastest.
  bool is_interleaved = false;

  bool operator==(const FftShape&) const = default;
};

class Fft {
 public:
  virtual ~Fft() = default;
  [[nodiscard]] virtual Index work_bytes() const = 0;
  /// Both arrays are aligned to complex values. Complex-to-real takes only Hermitian input, and overwrites
  /// it. What one transform of a batch holds may spoil the others.
  virtual void run(Queue queue, std::byte* input, std::byte* output, std::byte* work) = 0;
};

struct Abilities {
  std::string fft_library;
  bool has_doubles = true;
  /// Without this, it plans only forward transforms of one length, and runs them in place at the start of an
  /// allocation.
  bool plans_any_shape = false;
  Index largest_allocation = INT64_MAX;
};

/// One physical device. Calls come from one thread at a time, except for events, `finish`, and those about
/// pinned memory.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const Abilities& abilities() const = 0;

  [[nodiscard]] virtual Index free_bytes() = 0;
  /// Holds anything. No work that uses it may be under way when it is dropped.
  [[nodiscard]] virtual std::shared_ptr<std::byte> allocate(Index bytes) = 0;
  [[nodiscard]] virtual std::shared_ptr<std::byte> allocate_pinned(Index bytes) = 0;
  [[nodiscard]] virtual std::shared_ptr<void> pin(std::byte* memory, Index bytes) = 0;
  [[nodiscard]] virtual bool is_pinned(const std::byte* memory, Index bytes) = 0;

  [[nodiscard]] virtual Queue queue(Lane lane) = 0;
  [[nodiscard]] virtual Queue queue_of_caller(void* stream) = 0;
  [[nodiscard]] virtual std::unique_ptr<Event> make_event() = 0;
  virtual void finish(Queue queue) = 0;

  virtual void clear(Queue queue, std::byte* memory, Index bytes) = 0;
  virtual void upload(Queue queue, const Rows& rows) = 0;
  virtual void download(Queue queue, const Rows& rows) = 0;

  /// Compiles or loads the kernel, so that no move is slow for that reason.
  virtual void prepare_moves(tasks::Precision precision) = 0;
  virtual void move(Queue queue, const Move& move) = 0;

  /// The batch, of at least `lines`, to plan for lines of this length. Few distinct ones keep planning rare.
  [[nodiscard]] virtual Index batch_for(Index length, Index lines) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Fft> plan(const FftShape& shape) = 0;

  // The rest is for a back end whose device the host uses too. Any thread may call it.
  /// The host has destroyed all that was made on the device. Every other call then fails.
  [[nodiscard]] virtual bool is_lost() const { return false; }
  [[nodiscard]] virtual bool is_capturing(Queue /*queue*/) { return false; }
  virtual void with_current(const std::function<void()>& function) { function(); }
  [[nodiscard]] virtual SharedAllocation share(const std::byte* /*pointer*/) { return {}; }
  [[nodiscard]] virtual std::shared_ptr<std::byte> map(const SharedAllocation& /*allocation*/) { return {}; }
};

/// The devices of one kind.
class Platform {
 public:
  virtual ~Platform() = default;
  /// Throws where there is none, with the reason.
  [[nodiscard]] virtual std::vector<DeviceDescription> list() = 0;
  [[nodiscard]] virtual std::unique_ptr<Backend> open(int number) = 0;
};

}  // namespace poolfft::codelets::device

/// What a module exports. The result lives as long as the process.
extern "C" POOLFFT_API poolfft::codelets::device::Platform* poolfft_device_platform();
