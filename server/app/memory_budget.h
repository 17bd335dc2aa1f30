// Accounts for memory that calls are about to allocate, so that the server refuses or delays a call
// instead of running out.

#ifndef FACESPACE_SERVER_APP_MEMORY_BUDGET_H_
#define FACESPACE_SERVER_APP_MEMORY_BUDGET_H_

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "absl/status/status.h"
#include "core/base/cancellation.h"

namespace facespace {

class MemoryReservation;

// A pool of bytes. One eighth of it is available to small reservations only, so that large calls
// cannot starve small ones. Thread-safe.
class MemoryBudget {
 public:
  struct Options {
    std::string_view purpose;        // For error messages, such as "requests".
    size_t max_uncounted_bytes = 0;  // Reservations up to this size always succeed, without a lock.
    size_t max_small_bytes = 0;
  };

  MemoryBudget(Options options, size_t capacity_bytes)
      : options_(options), capacity_bytes_(capacity_bytes) {}

  // Existing reservations stay valid even if they exceed the new capacity.
  void SetCapacity(size_t capacity_bytes);

  size_t used_bytes() const;

 private:
  friend class MemoryReservation;

  struct Usage {
    size_t total() const { return small_bytes + large_bytes; }

    size_t small_bytes = 0;
    size_t large_bytes = 0;
  };

  // The caller holds `mutex_` for all of these.
  size_t& SelectCounter(Usage& usage, size_t bytes) const;
  size_t GetMaxLargeBytes() const;
  absl::Status CheckCapacity(size_t bytes) const;
  bool HasRoom(size_t bytes) const;
  bool IsWithinKeyShare(int64_t key_id, size_t bytes);
  void AddUsage(int64_t key_id, size_t bytes);
  void RemoveUsage(int64_t key_id, size_t bytes);

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable released_;
  size_t capacity_bytes_;
  Usage usage_;
  std::unordered_map<int64_t, Usage> usage_by_key_;
  std::list<const MemoryReservation*> large_waiters_;  // In order of arrival.
};

// Bytes of a MemoryBudget, held for one API key until Release or destruction.
class MemoryReservation {
 public:
  // Starts empty. `budget` must outlive this object.
  MemoryReservation(MemoryBudget& budget, int64_t key_id) : budget_(budget), key_id_(key_id) {}
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation() { Release(); }

  // Adds `bytes` without waiting. Thread-safe. Fails with LIMIT_EXCEEDED if the total could never
  // fit, and with OVERLOADED if the budget has no room now or if the key's other reservations hold
  // more than would remain free.
  absl::Status Grow(size_t bytes);

  // Reserves `bytes` for an empty reservation, and waits for room. Large reservations are granted
  // in order of arrival. Fails with LIMIT_EXCEEDED as Grow does, or with `cancellation`'s error.
  absl::Status Acquire(size_t bytes, const CancellationToken& cancellation);

  void Release();

  size_t bytes() const { return bytes_; }

 private:
  MemoryBudget& budget_;
  const int64_t key_id_;
  std::atomic<size_t> bytes_ = 0;
  size_t counted_bytes_ = 0;  // What the budget's usage includes. Written under its mutex.
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_MEMORY_BUDGET_H_
