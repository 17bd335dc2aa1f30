// What the handlers of events, cameras and webhooks share.

#ifndef FACESPACE_SERVER_APP_EVENT_REQUESTS_H_
#define FACESPACE_SERVER_APP_EVENT_REQUESTS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "facespace/v1/events.pb.h"
#include "server/app/context.h"

namespace facespace::app {

// As ReadName, but empty text stays empty.
absl::StatusOr<std::string> ReadCameraName(std::string_view text);

// Each fails with INVALID_REQUEST.
absl::Status CheckEventVerdict(v1::Verdict verdict);
absl::Status CheckEventTrigger(v1::EventTrigger trigger);

// Records a write to the event store in the audit trail, and waits for that.
absl::Status AuditEventWrite(const Context& context, GalleryId gallery, SubjectId subject,
                             int64_t item);

}  // namespace facespace::app

#endif  // FACESPACE_SERVER_APP_EVENT_REQUESTS_H_
