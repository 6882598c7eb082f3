// What this layer knows of FFTW's plans, by their addresses.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace poolfft::fftw {

/// Every execution looks here, also one of a few nanoseconds. So `find` takes no lock, and nodes are reused
/// but never freed.
template <class Record>
class PlanTable {
 public:
  [[nodiscard]] Record* find(const void* plan) const {
    const Node* const node = plan != nullptr ? node_of(plan, plan) : nullptr;
    return node != nullptr ? node->record : nullptr;
  }

  void insert(const void* plan, std::unique_ptr<Record> record) {
    const std::lock_guard lock{mutex_};
    Node* node = node_of(plan, nullptr);
    if (node == nullptr) {
      std::atomic<Node*>& bucket = buckets_[bucket_of(plan)];
      bucket = node = new Node{nullptr, nullptr, bucket.load()};
    }
    node->record = record.release();
    node->plan = plan;
  }

  std::unique_ptr<Record> remove(const void* plan) {
    Node* const node = plan != nullptr ? node_of(plan, plan) : nullptr;
    if (node == nullptr) return nullptr;
    std::unique_ptr<Record> record{node->record};
    node->plan = nullptr;
    return record;
  }

 private:
  static constexpr int bucket_bits = 10;

  struct Node {
    std::atomic<const void*> plan;
    Record* record;
    Node* next;
  };

  static std::size_t bucket_of(const void* plan) {
    return reinterpret_cast<std::uintptr_t>(plan) * 0x9e3779b97f4a7c15U >> (64 - bucket_bits);
  }

  /// The one in `plan`'s bucket that holds `key`.
  [[nodiscard]] Node* node_of(const void* plan, const void* key) const {
    Node* node = buckets_[bucket_of(plan)].load(std::memory_order_acquire);
    while (node != nullptr && node->plan.load(std::memory_order_acquire) != key) node = node->next;
    return node;
  }

  std::array<std::atomic<Node*>, 1 << bucket_bits> buckets_{};
  std::mutex mutex_;
};

}  // namespace poolfft::fftw
