#include "server/events/event_reader.h"

#include <algorithm>
#include <utility>

#include "proto/errors.h"

namespace facespace::events {
namespace {

constexpr size_t kMaxScannedChanges = 256;

bool Matches(const ChangeFilter& filter, const EventRow& row, const v1::Event& event) {
  return (filter.gallery.empty() || filter.gallery == event.gallery()) &&
         (filter.camera.empty() || filter.camera == event.camera()) &&
         (filter.subject == 0 || filter.subject == row.subject) &&
         (filter.verdict == v1::VERDICT_UNSPECIFIED || filter.verdict == event.verdict());
}

}  // namespace

v1::Box ToApiBox(const FaceBox& box) {
  v1::Box result;
  result.set_x(box.x());
  result.set_y(box.y());
  result.set_width(box.width());
  result.set_height(box.height());
  return result;
}

std::optional<v1::Event> DescribeEvent(const EventRow& row, const Snapshot& snapshot,
                                       std::span<const CameraRecord> cameras) {
  const GalleryEntry* const gallery = snapshot.galleries.Find(row.gallery);
  if (gallery == nullptr) return std::nullopt;
  v1::Event event;
  if (row.subject != 0) {
    const SubjectEntry* const subject = gallery->subjects.Find(row.subject);
    if (subject == nullptr) return std::nullopt;
    event.set_subject(subject->name);
  }
  const auto camera = std::ranges::lower_bound(cameras, row.camera, {}, &CameraRecord::id);
  if (camera != cameras.end() && camera->id() == row.camera) event.set_camera(camera->name());
  const EventDetails& details = row.details;
  event.set_event_id(row.id);
  event.set_gallery(gallery->name);
  event.set_start_time(ToSeconds(row.id));
  event.set_end_time(ToSeconds(details.end_time_us()));
  event.set_ended(row.has_ended());
  event.set_verdict(row.subject != 0 ? v1::VERDICT_MATCH : v1::VERDICT_UNKNOWN);
  if (details.has_score()) event.set_score(details.score());
  event.set_named_manually(details.is_named_manually());
  event.set_dismissed(details.is_dismissed());
  event.set_has_crop(details.has_crop());
  *event.mutable_box() = ToApiBox(details.box());
  if (details.has_start_stream_seconds()) {
    event.set_start_stream_seconds(details.start_stream_seconds());
    event.set_end_stream_seconds(details.end_stream_seconds());
  }
  return event;
}

absl::StatusOr<ChangePage> ReadChangePage(EventLog& log, const ChangeFilter& filter, int64_t cursor,
                                          size_t max_count) {
  LogHead head;
  std::vector<EventRow> rows;
  std::vector<CameraRecord> cameras;
  FS_RETURN_IF_ERROR(log.Read([&](EventTables& tables) {
    head = tables.ReadHead();
    if (head.last_sequence() <= cursor) return;
    rows = tables.ReadChanges(filter.trigger, cursor, int64_t{kMaxScannedChanges});
    cameras = tables.ReadCameras(0);
  }));
  FS_ASSIGN_OR_RETURN(const auto snapshot, log.GetSnapshot(head.revision()));

  ChangePage page{
      .changes = {}, .cursor = cursor, .generation = head.generation(), .has_more = true};
  for (EventRow& row : rows) {
    if (page.changes.size() == max_count) return page;
    std::optional<v1::Event> event = DescribeEvent(row, *snapshot, cameras);
    // The subject may have been merged, so the event must not be skipped. A commit follows.
    if (!event && head.revision() != snapshot->head.revision()) {
      page.has_more = false;
      return page;
    }
    page.cursor = row.GetSequence(filter.trigger);
    if (event && Matches(filter, row, *event)) {
      page.changes.push_back({std::move(row), *std::move(event), page.cursor});
    }
  }
  page.has_more = rows.size() == kMaxScannedChanges;
  if (!page.has_more) page.cursor = std::max(page.cursor, head.last_sequence());
  return page;
}

}  // namespace facespace::events
