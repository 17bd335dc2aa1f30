// The project's error type: an absl::Status with an ErrorReason payload.

#ifndef FACESPACE_PROTO_ERRORS_H_
#define FACESPACE_PROTO_ERRORS_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "facespace/v1/errors.pb.h"
#include "proto/text.h"

namespace facespace {

// Returns a status with the code that errors.proto assigns to `reason`. `message` states the cause
// and any remedy, and must not contain pixels, weights or a key.
absl::Status MakeError(v1::ErrorReason reason, std::string_view message);

// Calls MakeError with the concatenation of `parts`, which are strings or numbers.
template <typename... Parts>
absl::Status Error(v1::ErrorReason reason, const Parts&... parts) {
  return MakeError(reason, Cat(parts...));
}

// Returns ERROR_REASON_UNSPECIFIED if `status` has no reason payload.
v1::ErrorReason GetErrorReason(const absl::Status& status);

// Returns `status` with "`context`: " prepended to its message.
absl::Status Annotate(const absl::Status& status, std::string_view context);

}  // namespace facespace

#define FS_RETURN_IF_ERROR(expression)                                            \
  do {                                                                            \
    if (absl::Status fs_status = (expression); !fs_status.ok()) return fs_status; \
  } while (false)

#define FS_JOIN_INNER(a, b) a##b
#define FS_JOIN(a, b) FS_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define FS_ASSIGN_OR_RETURN(target, ...)                                                \
  auto FS_JOIN(fs_result, __LINE__) = (__VA_ARGS__);                                    \
  if (!FS_JOIN(fs_result, __LINE__).ok()) return FS_JOIN(fs_result, __LINE__).status(); \
  target = *std::move(FS_JOIN(fs_result, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

#endif  // FACESPACE_PROTO_ERRORS_H_
