// GetStatus, GetMetrics and GetActivity.

#include <vector>

#include "server/app/handlers.h"
#include "server/app/key_info.h"

namespace facespace::app {

absl::StatusOr<v1::GetStatusResponse> GetStatus(const Context& context,
                                                const v1::GetStatusRequest& /*request*/) {
  const Snapshot& snapshot = *context.snapshot;
  v1::GetStatusResponse response;
  response.set_version(FACESPACE_VERSION);
  (*response.mutable_model() = *snapshot.models.Find(snapshot.head.active_model()))
      .set_active(true);
  response.set_revision(snapshot.head.revision());
  response.set_role(context.principal.key().role());
  *response.mutable_key() = DescribeKey(snapshot, context.principal.key());
  const auto progress = context.services.activation.progress();
  if (progress && context.principal.Has(v1::ROLE_ADMIN) && context.principal.all_galleries()) {
    *response.mutable_activation() = *progress;
  }
  return response;
}

absl::StatusOr<v1::GetMetricsResponse> GetMetrics(const Context& context,
                                                  const v1::GetMetricsRequest& /*request*/) {
  std::vector<GaugeReading> gauges = context.services.read_queue_gauges();
  gauges.push_back({"facespace_revision", "The store's revision.",
                    static_cast<double>(context.snapshot->head.revision())});
  const auto add_gallery_gauge = [&](const char* name, const char* help, const auto& get_count) {
    context.snapshot->galleries.ForEach(0, [&](GalleryId id, const GalleryEntry& gallery) {
      if (context.principal.Has(v1::ROLE_ENROL) && context.principal.MayUse(id)) {
        gauges.push_back(
            {name, help, static_cast<double>(get_count(gallery)), "gallery", gallery.name});
      }
      return true;
    });
  };
  add_gallery_gauge("facespace_gallery_faces", "Faces in each gallery.",
                    [](const GalleryEntry& gallery) { return gallery.face_count; });
  add_gallery_gauge("facespace_gallery_subjects", "Subjects in each gallery.",
                    [](const GalleryEntry& gallery) { return gallery.subjects.size(); });
  v1::GetMetricsResponse response;
  response.set_text(context.services.metrics.Render(gauges));
  return response;
}

absl::StatusOr<v1::GetActivityResponse> GetActivity(const Context& context,
                                                    const v1::GetActivityRequest& /*request*/) {
  return context.services.metrics.GetActivity();
}

}  // namespace facespace::app
