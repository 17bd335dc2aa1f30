#include "server/app/memory_budget.h"

#include <chrono>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr std::chrono::milliseconds kCancellationPollPeriod(20);

}  // namespace

void MemoryBudget::SetCapacity(size_t capacity_bytes) {
  const std::lock_guard lock(mutex_);
  capacity_bytes_ = capacity_bytes;
}

size_t MemoryBudget::used_bytes() const {
  const std::lock_guard lock(mutex_);
  return usage_.total();
}

size_t& MemoryBudget::SelectCounter(Usage& usage, size_t bytes) const {
  return bytes <= options_.max_small_bytes ? usage.small_bytes : usage.large_bytes;
}

size_t MemoryBudget::GetMaxLargeBytes() const { return capacity_bytes_ - capacity_bytes_ / 8; }

absl::Status MemoryBudget::CheckCapacity(size_t bytes) const {
  if (bytes <= GetMaxLargeBytes()) return absl::OkStatus();
  return Error(v1::LIMIT_EXCEEDED, "the call needs at least ", (bytes >> 20) + 1, " MiB for ",
               options_.purpose, ", and the server's memory limit allows ",
               GetMaxLargeBytes() >> 20, " MiB; send less in one call, or raise the limit");
}

bool MemoryBudget::HasRoom(size_t bytes) const {
  return usage_.total() + bytes <= capacity_bytes_ &&
         (bytes <= options_.max_small_bytes || usage_.large_bytes + bytes <= GetMaxLargeBytes());
}

// A dynamic threshold: one key can take about half of the budget, the next half of the rest, and so
// on. Small and large reservations are counted apart. Requires HasRoom(bytes).
bool MemoryBudget::IsWithinKeyShare(int64_t key_id, size_t bytes) {
  const auto usage = usage_by_key_.find(key_id);
  return usage == usage_by_key_.end() ||
         SelectCounter(usage->second, bytes) <= capacity_bytes_ - usage_.total() - bytes;
}

void MemoryBudget::AddUsage(int64_t key_id, size_t bytes) {
  if (bytes == 0) return;
  SelectCounter(usage_by_key_[key_id], bytes) += bytes;
  SelectCounter(usage_, bytes) += bytes;
}

void MemoryBudget::RemoveUsage(int64_t key_id, size_t bytes) {
  if (bytes == 0) return;
  SelectCounter(usage_by_key_[key_id], bytes) -= bytes;
  SelectCounter(usage_, bytes) -= bytes;
}

absl::Status MemoryReservation::Grow(size_t bytes) {
  if (bytes_.fetch_add(bytes) + bytes <= budget_.options_.max_uncounted_bytes)
    return absl::OkStatus();
  const std::lock_guard lock(budget_.mutex_);
  const size_t total_bytes = bytes_;
  budget_.RemoveUsage(key_id_, counted_bytes_);
  absl::Status status = budget_.CheckCapacity(total_bytes);
  if (status.ok() &&
      !(budget_.HasRoom(total_bytes) && budget_.IsWithinKeyShare(key_id_, total_bytes))) {
    status = Error(v1::OVERLOADED, "the server's memory for ", budget_.options_.purpose, " (",
                   budget_.capacity_bytes_ >> 20,
                   " MiB), or this key's share of it, is in use; try again later");
  }
  if (status.ok()) {
    counted_bytes_ = total_bytes;
  } else {
    bytes_ -= bytes;
  }
  budget_.AddUsage(key_id_, counted_bytes_);
  return status;
}

absl::Status MemoryReservation::Acquire(size_t bytes, const CancellationToken& cancellation) {
  if (bytes <= budget_.options_.max_uncounted_bytes) return Grow(bytes);
  const bool is_small = bytes <= budget_.options_.max_small_bytes;
  std::unique_lock lock(budget_.mutex_);
  if (!is_small) budget_.large_waiters_.push_back(this);
  const absl::Cleanup leave_queue = [this] {
    if (budget_.large_waiters_.remove(this) > 0) budget_.released_.notify_all();
  };
  const auto is_granted = [&] {
    return (is_small || budget_.large_waiters_.front() == this) && budget_.HasRoom(bytes);
  };
  FS_RETURN_IF_ERROR(budget_.CheckCapacity(bytes));
  while (!budget_.released_.wait_for(lock, kCancellationPollPeriod, is_granted)) {
    lock.unlock();
    absl::Status cancelled = cancellation.Check();
    lock.lock();
    FS_RETURN_IF_ERROR(cancelled);
    FS_RETURN_IF_ERROR(budget_.CheckCapacity(bytes));
  }
  budget_.AddUsage(key_id_, bytes);
  bytes_ = counted_bytes_ = bytes;
  return absl::OkStatus();
}

void MemoryReservation::Release() {
  bytes_ = 0;
  if (counted_bytes_ == 0) return;
  const std::lock_guard lock(budget_.mutex_);
  budget_.RemoveUsage(key_id_, std::exchange(counted_bytes_, 0));
  budget_.released_.notify_all();
}

}  // namespace facespace
