// Copies of distributed arrays, kept where they outlive their ranks.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/execution/request.hpp"
#include "runtime/execution/resources.hpp"

namespace poolfft::runtime {

/// Each rank sends its parts to its *keeper*, which lies on another machine where the job has one, and keeps
/// those of its *wards*.
class Backup final : public Prologue {
 public:
  explicit Backup(Resources& resources);

  /// Of this rank's copy of its own part, and of those of its wards.
  [[nodiscard]] Index bytes_for(const tasks::Side& side) const;
  /// Allocates now what the first array needs if it has this side. Throws Error.
  void reserve(const tasks::Side& side) { provide(0, side); }

  /// Forgets the arrays, and keeps their memory.
  void clear();
  /// All ranks add the same, in one order. An array that `is_written` is copied on its own rank too. Throws
  /// Error.
  void add(const tasks::Side& side, const Argument& array);
  [[nodiscard]] std::uint64_t signature() const override { return signature_; }

  /// True once the wards' parts are here, and the keeper has confirmed that this rank's are there.
  bool advance(MpiTransport& transport, Recipient& call) override;
  void on_transfer_done(const scheduler::Transfer& transfer) override;
  [[nodiscard]] std::shared_ptr<const void> memory() const override { return memory_; }

  /// After a loss: completes this rank's own copies, so that the arrays may be written.
  void detach();
  struct Part {
    int rank = 0;
    Payload values;
  };
  /// Of an array as it was: this rank's own part first, and then those that have arrived.
  [[nodiscard]] std::vector<Part> parts_of(std::size_t array) const;
  [[nodiscard]] const tasks::Layout& boxes_of(std::size_t array) const { return arrays_[array].boxes; }

 private:
  struct Array {
    tasks::Layout boxes;
    Payload source;
    bool has_own_copy = false;
  };
  /// One rank's parts on their way, in chunks that fit the cache.
  struct Stream {
    int peer = 0;
    std::vector<std::pair<std::size_t, Box>> chunks;  // With their arrays.
    std::size_t started = 0;
    std::size_t finished = 0;
    bool has_started_receipt = false;

    void add(std::size_t array, const Box& box, Index element_bytes);
    [[nodiscard]] bool has_room() const;
    [[nodiscard]] bool is_done() const { return finished == chunks.size(); }
  };
  struct Memory {
    /// For each array, the own copy and then each ward's.
    std::deque<std::vector<Mapping>> copies;
    /// For the chunks in flight of an array that has no copy of its own: MPI never sees the caller's.
    Mapping chunks;
    std::array<std::byte, 2> receipts{};
  };

  void provide(std::size_t array, const tasks::Side& side);
  /// Dense and row-major. Holder 0 is this rank, and the others are its wards.
  [[nodiscard]] Payload copy_of(std::size_t array, std::size_t holder) const;

  /// This rank, and then its wards.
  std::vector<int> holders_;
  std::shared_ptr<Memory> memory_;

  std::vector<Array> arrays_;
  std::uint64_t signature_ = 0;
  std::vector<int> free_chunks_;
  /// The outgoing one, and then one from each ward.
  std::vector<Stream> streams_;
  std::size_t receipts_done_ = 0;
  bool is_detached_ = false;
};

}  // namespace poolfft::runtime
