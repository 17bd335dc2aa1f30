#include "server/app/event_requests.h"

#include "proto/errors.h"
#include "server/app/names.h"

namespace facespace::app {

absl::StatusOr<std::string> ReadCameraName(std::string_view text) {
  constexpr size_t kMaxCameraNameBytes = 256;
  if (text.empty()) return std::string();
  FS_RETURN_IF_ERROR(CheckLimit(text.size(), kMaxCameraNameBytes, "bytes of a camera's name"));
  return ReadName(text, "camera");
}

absl::Status CheckEventVerdict(v1::Verdict verdict) {
  if (v1::Verdict_IsValid(verdict) && verdict != v1::VERDICT_NOT_A_FACE) return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, "an event's verdict is VERDICT_MATCH or VERDICT_UNKNOWN");
}

absl::Status CheckEventTrigger(v1::EventTrigger trigger) {
  if (v1::EventTrigger_IsValid(trigger)) return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, "trigger has the unknown value ", trigger);
}

absl::Status AuditEventWrite(const Context& context, GalleryId gallery, SubjectId subject,
                             int64_t item) {
  return context.services.state.Run([&](Transaction& transaction) {
    transaction.SetActor(context.principal.key().id(), context.method);
    transaction.Audit(gallery, subject, item);
    return absl::OkStatus();
  });
}

}  // namespace facespace::app
