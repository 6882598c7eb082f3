// What this layer knows of the host's plans and arrays, by their addresses.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

namespace poolfft::fftw {

/// Every execution looks here, also one of a few nanoseconds, and the host may fork at any time. So there is
/// no lock, and nodes are reused but never freed. The host uses an address only between `insert` and
/// `remove`.
template <class Record>
class AddressTable {
 public:
  [[nodiscard]] Record* find(const void* address) const {
    const Node* const node = address != nullptr ? node_of(address, address) : nullptr;
    return node != nullptr ? node->record : nullptr;
  }

  void insert(const void* address, std::unique_ptr<Record> record) {
    // What had this address before may have gone out of our sight.
    remove(address);
    while (Node* const node = node_of(address, nullptr)) {
      if (const void* none = nullptr; node->address.compare_exchange_strong(none, address)) {
        node->record = record.release();
        return;
      }
    }
    std::atomic<Node*>& bucket = buckets_[bucket_of(address)];
    auto* const node = new Node{address, record.release(), bucket.load()};
    while (!bucket.compare_exchange_weak(node->next, node)) {
    }
  }

  std::unique_ptr<Record> remove(const void* address) {
    Node* const node = address != nullptr ? node_of(address, address) : nullptr;
    if (node == nullptr) return nullptr;
    std::unique_ptr<Record> record{node->record};
    node->address = nullptr;
    return record;
  }

 private:
  static constexpr int bucket_bits = 10;

  struct Node {
    std::atomic<const void*> address;
    Record* record;
    Node* next;
  };

  static std::size_t bucket_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15U >> (64 - bucket_bits);
  }

  /// The one in `address`'s bucket that holds `key`.
  [[nodiscard]] Node* node_of(const void* address, const void* key) const {
    Node* node = buckets_[bucket_of(address)].load(std::memory_order_acquire);
    while (node != nullptr && node->address.load(std::memory_order_acquire) != key) node = node->next;
    return node;
  }

  std::array<std::atomic<Node*>, 1 << bucket_bits> buckets_{};
};

}  // namespace poolfft::fftw
