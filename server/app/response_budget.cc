#include "server/app/response_budget.h"

#include "proto/errors.h"
#include "server/app/limits.h"

namespace facespace {

absl::Status ResponseBudget::Reserve(size_t wire_bytes, size_t memory_bytes) {
  if (has_failed_) return failure_;
  const absl::Status reserved =
      (wire_bytes_ += wire_bytes) <= kMaxResponseBytes
          ? memory_.Grow(memory_bytes)
          : Error(v1::LIMIT_EXCEEDED, "the response would be larger than ", kMaxResponseBytes >> 20,
                  " MiB; ask for a smaller top_k or send smaller batches");
  if (reserved.ok()) return absl::OkStatus();
  std::call_once(failure_once_, [&] { failure_ = reserved; });
  has_failed_ = true;
  return failure_;
}

absl::Status ResponseBudget::status() const { return has_failed_ ? failure_ : absl::OkStatus(); }

}  // namespace facespace
