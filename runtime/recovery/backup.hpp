// A resilient call's input, kept where it outlives its rank.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/execution/request.hpp"
#include "runtime/transport/mpi_transport.hpp"

namespace poolfft::runtime {

/// Each rank holds the copy of one other, its partner, which lies on another machine where the job allows
/// that.
class Backup final : public Prologue {
 public:
  /// `hosts` has the same number for the ranks of one machine.
  Backup(const tasks::Problem& problem, int rank, const std::vector<int>& hosts);

  /// Where each call needs both copies.
  [[nodiscard]] Index most_bytes() const;
  [[nodiscard]] int holder_of(int rank) const { return (rank + shift_) % problem_.ranks(); }
  [[nodiscard]] int partner() const { return (rank_ + problem_.ranks() - shift_) % problem_.ranks(); }

  /// Before a call. A source that the call may overwrite is also copied on its own rank.
  void prepare(bool backward, const Argument& source);
  /// True once the partner's input is here, and the holder has confirmed that this rank's is there.
  bool advance(MpiTransport& transport, Recipient& call) override;
  void on_transfer_done(const scheduler::Transfer& transfer) override;

  /// The input as it was. Copies are dense and row-major.
  [[nodiscard]] Payload own_input() const;
  [[nodiscard]] std::optional<Payload> partners_input() const;
  [[nodiscard]] std::shared_ptr<const void> memory() const override { return memory_; }

 private:
  /// One rank's input on its way, in chunks that fit the cache.
  struct Stream {
    tasks::Tiling chunks;
    Index started = 0;
    Index finished = 0;

    [[nodiscard]] bool has_room() const;
    [[nodiscard]] bool is_done() const { return finished == chunks.size(); }
  };
  struct Memory {
    Mapping own;
    Mapping partners;
    /// For the chunks in flight of a source that has no copy of its own: MPI never sees the caller's array.
    Mapping chunks;
    std::array<std::byte, 2> receipts{};
  };

  [[nodiscard]] Index largest_side(int rank) const;

  const tasks::Problem& problem_;
  int rank_;
  int shift_ = 1;
  std::shared_ptr<Memory> memory_;

  Payload source_;
  std::optional<Payload> own_copy_;
  Payload partners_copy_;
  std::vector<int> free_chunks_;
  Stream outgoing_;
  Stream incoming_;
  bool awaits_receipt_ = false;
  bool has_sent_receipt_ = false;
  int receipts_done_ = 0;
};

}  // namespace poolfft::runtime
