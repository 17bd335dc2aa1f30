// Bounds one response while a handler builds it.

#ifndef FACESPACE_SERVER_APP_RESPONSE_BUDGET_H_
#define FACESPACE_SERVER_APP_RESPONSE_BUDGET_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "absl/status/status.h"
#include "server/app/memory_budget.h"

namespace facespace {

// Thread-safe, so the items of a batch share one.
class ResponseBudget {
 public:
  ResponseBudget(MemoryBudget& budget, int64_t key_id) : memory_(budget, key_id) {}

  // Accounts for a part of the response that serialises to `wire_bytes`, and for `memory_bytes`
  // that stay allocated until the response is sent. Fails with LIMIT_EXCEEDED past
  // kMaxResponseBytes, or as MemoryReservation::Grow does. After a failure, every call fails.
  absl::Status Reserve(size_t wire_bytes, size_t memory_bytes);

  // The first failure of Reserve.
  absl::Status status() const;

 private:
  MemoryReservation memory_;
  std::atomic<size_t> wire_bytes_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::once_flag failure_once_;
  absl::Status failure_;  // Written once, before `has_failed_`.
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_RESPONSE_BUDGET_H_
