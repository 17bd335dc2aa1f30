#include "proto/errors.h"

#include <array>

#include "absl/strings/cord.h"

namespace facespace {
namespace {

constexpr char kReasonPayload[] = "facespace/reason";

// Indexed by reason / 100.
constexpr std::array kCodes = {absl::StatusCode::kUnknown,
                               absl::StatusCode::kInvalidArgument,
                               absl::StatusCode::kNotFound,
                               absl::StatusCode::kAlreadyExists,
                               absl::StatusCode::kFailedPrecondition,
                               absl::StatusCode::kResourceExhausted,
                               absl::StatusCode::kUnauthenticated,
                               absl::StatusCode::kPermissionDenied,
                               absl::StatusCode::kUnavailable,
                               absl::StatusCode::kDeadlineExceeded,
                               absl::StatusCode::kInternal};
static_assert(v1::ErrorReason_MAX / 100 < kCodes.size());

}  // namespace

absl::Status MakeError(v1::ErrorReason reason, std::string_view message) {
  absl::Status status(kCodes[v1::ErrorReason_IsValid(reason) ? reason / 100 : 0], ToAbsl(message));
  status.SetPayload(kReasonPayload, absl::Cord(v1::ErrorReason_Name(reason)));
  return status;
}

v1::ErrorReason GetErrorReason(const absl::Status& status) {
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  if (const auto name = status.GetPayload(kReasonPayload)) {
    v1::ErrorReason_Parse(std::string(*name), &reason);
  }
  return reason;
}

absl::Status Annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  absl::Status annotated(status.code(), Cat(context, ": ", status.message()));
  status.ForEachPayload(
      [&](absl::string_view name, const absl::Cord& value) { annotated.SetPayload(name, value); });
  return annotated;
}

}  // namespace facespace
