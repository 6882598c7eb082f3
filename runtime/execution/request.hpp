// One rank's arguments to a call.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <poolfft/error.hpp>

#include "codelets/device/device.hpp"
#include "runtime/transport/mpi_transport.hpp"
#include "tasks/problem.hpp"

namespace poolfft::runtime {

/// One of the caller's arrays.
struct Argument {
  std::byte* data = nullptr;  ///< Null where the rank has no part of it.
  tasks::Reach reach;         ///< In bytes.
  bool is_written = false;
  std::shared_ptr<codelets::Device> device;  ///< Where it lies, if not on the host.

  /// Finds out where it lies.
  static Argument of(const tasks::Side& side, int rank, const void* data, bool is_written);
  [[nodiscard]] bool conflicts_with(const Argument& other) const;
};

/// That of the first one on a device, or null.
std::shared_ptr<codelets::Device> device_of(std::span<const Argument> arrays);

struct UserFunction {
  /// One block for each array. `partials` has room for what it adds to a reduction.
  using Form = std::function<void(const Box& tile, tasks::View arrays, double* partials, void* stream)>;
  Form on_host;
  Form on_device;
};

/// For the stages of one `Stage::node`.
struct NodeArguments {
  double scale = 1;
  double middle_scale = 1;  ///< Of the fields that a round trip's function sees.
  const UserFunction* function = nullptr;
  /// `device_of` its arrays.
  const codelets::Device* device = nullptr;
};

/// Transfers that come before a call's tasks.
class Prologue {
 public:
  virtual ~Prologue() = default;
  /// Must be the same on all ranks.
  [[nodiscard]] virtual std::uint64_t signature() const = 0;
  /// True once it is complete.
  virtual bool advance(MpiTransport& transport, Recipient& call) = 0;
  virtual void on_transfer_done(const scheduler::Transfer& transfer) = 0;
  /// What its transfers may still touch after a loss.
  [[nodiscard]] virtual std::shared_ptr<const void> memory() const = 0;
};

struct Request {
  /// Set in `flags` by the execution. With the second, `choose` must throw: the graph was compiled for arrays
  /// that lie elsewhere.
  static constexpr std::uint32_t has_device_array = 1U << 16U;
  static constexpr std::uint32_t has_other_device = 1U << 17U;

  std::vector<Argument> arrays;
  /// Arrays that functions read, and that no task is given.
  std::vector<Argument> factors;
  std::vector<NodeArguments> nodes;
  std::span<scheduler::ReducedValues> totals;
  void* stream = nullptr;
  /// The call waits for these too, and queues nothing on them.
  std::vector<void*> other_streams;
  /// Must be the same on all ranks.
  std::uint64_t signature = 0;
  /// The low 16 bits are the caller's. `choose` sees those that any rank set.
  std::uint32_t flags = 0;
  /// Ends the call on all ranks before it touches anything.
  std::optional<Error> objection;
  /// Which of the compiled graphs to run. A pure function. What it throws ends the call in the same way.
  std::function<std::size_t(std::uint32_t flags)> choose = [](std::uint32_t) { return 0; };
  const std::function<void(double)>* progress = nullptr;
  Prologue* prologue = nullptr;
  /// Keeps alive all that the request points to, where the call outlasts its caller.
  std::shared_ptr<const void> owner;
  /// Where set, this rank joins the call only once it is true.
  std::function<bool()> may_start;
  /// Called once the arrays are the host's again, on any thread.
  std::function<void()> on_end;

  [[nodiscard]] bool outlasts_call() const { return owner != nullptr; }
};

}  // namespace poolfft::runtime
