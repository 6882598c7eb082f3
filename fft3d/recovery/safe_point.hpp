// What a host has named as its state, and a copy of it at one moment.
#pragma once

#include <map>
#include <string>

#include "fft3d/recovery/restoring.hpp"

namespace poolfft::detail {

/// By name, so that all ranks have one order.
struct NamedState {
  struct Array {
    std::shared_ptr<Blueprint> plan;
    Distributed values;
  };
  std::map<std::string, Array> arrays;
  std::map<std::string, std::span<std::byte>> values;

  /// Of all that must be the same on all ranks.
  [[nodiscard]] std::uint64_t hash() const;
};

/// It outlives the runtime in which it was made.
class SafePoint final : runtime::Recipient {
 public:
  /// Collective. Allocates for that state. Throws Error.
  SafePoint(runtime::Context& context, const NamedState& state);

  /// Collective, with the constructor's arguments. If it throws, it does so on all survivors, and holds
  /// nothing of use.
  void take(runtime::Context& context, const NamedState& state);
  /// Collective. `loss` explains why some of it may be gone. Throws Error.
  void restore_into(const NamedState& state, const Error& loss) const;

 private:
  void on_message(int /*peer*/, const scheduler::Message& /*message*/) override {}
  void on_transfer_done(const scheduler::Transfer& transfer) override;
  [[nodiscard]] bool expects_messages() const override { return false; }

  struct SavedArray {
    std::size_t place = 0;
    Index3 shape;
    Index element_bytes = 0;
  };
  std::optional<runtime::Backup> backup_;
  std::map<std::string, SavedArray> arrays_;
  std::map<std::string, std::vector<std::byte>> values_;
  bool has_advanced_ = false;
};

}  // namespace poolfft::detail
