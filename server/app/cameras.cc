// Listing and deleting cameras.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/app/event_requests.h"
#include "server/app/handlers.h"
#include "server/app/names.h"
#include "server/events/event_reader.h"
#include "server/events/maintenance.h"

namespace facespace::app {

absl::StatusOr<v1::ListCamerasResponse> ListCameras(const Context& context,
                                                    const v1::ListCamerasRequest& request) {
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(*context.snapshot, context.principal, request.gallery()));
  v1::ListCamerasResponse response;
  FS_RETURN_IF_ERROR(context.services.events.Read([&](events::EventTables& tables) {
    const std::vector<events::CameraRecord> records = tables.ReadCameras(gallery);
    for (const events::CameraRecord& record : records) {
      v1::Camera& camera = *response.add_cameras();
      camera.set_camera(record.name());
      camera.set_camera_id(record.id());
      camera.set_connected(record.stream_token() != 0);
      camera.set_last_frame_time(events::ToSeconds(record.last_frame_time_us()));
      if (camera.connected()) camera.set_frames_per_second(record.frames_per_second());
      camera.set_error(record.error());
      for (const events::EventRow& row : tables.ReadEvents({.camera = record.id()})) {
        if (auto event = DescribeEvent(row, *context.snapshot, records)) {
          *camera.mutable_last_event() = *std::move(event);
        }
      }
    }
  }));
  return response;
}

absl::StatusOr<v1::DeleteCameraResponse> DeleteCamera(const Context& context,
                                                      const v1::DeleteCameraRequest& request) {
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(*context.snapshot, context.principal, request.gallery()));
  FS_ASSIGN_OR_RETURN(const std::string name, ReadCameraName(request.camera()));
  int64_t deleted_id = 0;
  const auto delete_part = [&](events::EventTransaction& transaction) {
    events::EventTables& tables = transaction.tables;
    const std::optional<events::CameraRecord> camera = tables.FindCamera(gallery, name);
    if (!camera) return Error(v1::CAMERA_NOT_FOUND, "the gallery has no camera \"", name, "\"");
    if (camera->stream_token() != 0) {
      return Error(v1::IN_USE, "camera \"", name, "\" is connected; stop it first");
    }
    constexpr int64_t kLimit = events::kMaxDeletionsPerTransaction;
    if (tables.DeleteEvents({.camera = camera->id(), .limit = kLimit}) < kLimit) {
      deleted_id = camera->id();
      tables.DeleteCamera(deleted_id);
    }
    return absl::OkStatus();
  };
  while (deleted_id == 0) {
    FS_RETURN_IF_ERROR(context.cancellation.Check());
    FS_RETURN_IF_ERROR(context.services.events.Run(delete_part));
  }
  FS_RETURN_IF_ERROR(AuditEventWrite(context, gallery, 0, deleted_id));
  return v1::DeleteCameraResponse();
}

}  // namespace facespace::app
