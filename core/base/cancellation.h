// Cooperative cancellation of long-running work.

#ifndef FACESPACE_CORE_BASE_CANCELLATION_H_
#define FACESPACE_CORE_BASE_CANCELLATION_H_

#include <functional>
#include <utility>

#include "absl/status/status.h"

namespace facespace {

// Long loops call Check every few tenths of a millisecond, while holding no lock, and return its
// error unchanged. Copies call copies of the same poll function.
class CancellationToken {
 public:
  // Never cancels.
  CancellationToken() = default;

  // `poll` runs on the working thread and returns an error to cancel. It must be cheap, must not
  // throw, and must keep returning an error once it has returned one. It may sleep to yield the
  // CPU.
  explicit CancellationToken(std::function<absl::Status()> poll) : poll_(std::move(poll)) {}

  absl::Status Check() const { return poll_ ? poll_() : absl::OkStatus(); }

 private:
  std::function<absl::Status()> poll_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_CANCELLATION_H_
