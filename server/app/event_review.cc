// Naming and dismissing events.

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/app/event_requests.h"
#include "server/app/handlers.h"
#include "server/app/limits.h"
#include "server/app/names.h"
#include "server/events/event_reader.h"

namespace facespace::app {
namespace {

constexpr int kDefaultEnrollCount = 5;
constexpr int kMaxEnrollCount = 100;

using EventIds = google::protobuf::RepeatedField<int64_t>;

// The events of `gallery` among `ids`, each once.
std::vector<events::EventRow> ReadListedEvents(events::EventTables& tables, GalleryId gallery,
                                               const EventIds& ids) {
  std::vector<events::EventRow> rows;
  for (const int64_t id : std::set(ids.begin(), ids.end())) {
    std::optional<events::EventRow> row = tables.ReadEvent(id);
    if (row && row->gallery == gallery) rows.push_back(*std::move(row));
  }
  return rows;
}

// Returns the requests that enrol the best crops of the events.
absl::StatusOr<v1::EnrollBatch> MakeCropBatch(const Context& context, GalleryId gallery,
                                              const v1::NameEventsRequest& request) {
  const int count = request.has_enroll_count() ? request.enroll_count() : kDefaultEnrollCount;
  if (count < 0) return Error(v1::INVALID_REQUEST, "enroll_count must not be negative");
  FS_RETURN_IF_ERROR(CheckLimit(count, kMaxEnrollCount, "crops to enrol"));
  v1::EnrollBatch batch;
  std::vector<events::EventRow> rows;
  FS_RETURN_IF_ERROR(context.services.events.Read([&](events::EventTables& tables) {
    rows = ReadListedEvents(tables, gallery, request.event_ids());
    std::ranges::stable_sort(rows, std::greater(),
                             [](const events::EventRow& row) { return row.details.quality(); });
    for (const events::EventRow& row : rows) {
      if (batch.items_size() == count || !row.details.has_crop()) continue;
      v1::EnrollRequest& item = *batch.add_items();
      item.set_gallery(request.gallery());
      item.set_require_gallery(true);
      item.set_subject(request.subject());
      if (request.require_subject()) item.set_mode(v1::ENROLL_MODE_EXISTING_SUBJECT);
      item.mutable_input()->set_image(tables.ReadCrop(row.id));
      item.set_source(Cat("event ", row.id));
      *item.mutable_source_box() = events::ToApiBox(row.details.box());
    }
  }));
  if (rows.empty()) return Error(v1::EVENT_NOT_FOUND, "the gallery has none of the event_ids");
  return batch;
}

// Skips a crop that cannot be enrolled, unless all fail.
absl::Status EnrollCrops(const Context& context, const v1::EnrollBatch& batch,
                         v1::NameEventsResponse& response) {
  if (batch.items().empty()) return absl::OkStatus();
  FS_ASSIGN_OR_RETURN(auto pending, EnrollStream(context, batch));
  if (pending.write) {
    FS_RETURN_IF_ERROR(context.services.state.Run([&](Transaction& transaction) {
      transaction.SetActor(context.principal.key().id(), context.method);
      return pending.write(transaction, pending.response);
    }));
  }
  for (const auto& item : pending.response.items()) {
    if (item.has_response() &&
        !std::ranges::contains(response.face_ids(), item.response().face_id())) {
      response.add_face_ids(item.response().face_id());
    }
  }
  if (!response.face_ids().empty()) return absl::OkStatus();
  const v1::ItemError& error = pending.response.items(0).error();
  return MakeError(error.reason(), error.message());
}

}  // namespace

absl::StatusOr<v1::NameEventsResponse> NameEvents(const Context& context,
                                                  const v1::NameEventsRequest& request) {
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(*context.snapshot, context.principal, request.gallery()));
  FS_RETURN_IF_ERROR(ReadName(request.subject(), "subject").status());
  FS_RETURN_IF_ERROR(CheckLimit(request.event_ids_size(), kMaxBatchItems, "events"));
  FS_ASSIGN_OR_RETURN(const v1::EnrollBatch batch, MakeCropBatch(context, gallery, request));
  v1::NameEventsResponse response;
  FS_RETURN_IF_ERROR(EnrollCrops(context, batch, response));
  SubjectId subject_id = 0;
  FS_RETURN_IF_ERROR(context.services.events.Run([&](events::EventTransaction& transaction) {
    FS_ASSIGN_OR_RETURN(
        const SubjectRef subject,
        FindSubject(transaction.snapshot, context.principal, request.gallery(), request.subject()));
    subject_id = subject.id;
    auto rows = ReadListedEvents(transaction.tables, subject.gallery, request.event_ids());
    response.set_event_count(static_cast<int32_t>(rows.size()));
    for (events::EventRow& row : rows) {
      if (std::exchange(row.subject, subject.id) == subject.id) continue;
      row.sequence = transaction.TakeSequence();
      row.details.set_is_named_manually(true);
      row.details.clear_score();
      transaction.tables.Put(row);
      transaction.tables.DeleteWeights(row.id);
    }
    transaction.AdvanceGeneration();
    return absl::OkStatus();
  }));
  FS_RETURN_IF_ERROR(AuditEventWrite(context, gallery, subject_id, 0));
  return response;
}

absl::StatusOr<v1::DismissEventsResponse> DismissEvents(const Context& context,
                                                        const v1::DismissEventsRequest& request) {
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(*context.snapshot, context.principal, request.gallery()));
  FS_RETURN_IF_ERROR(CheckLimit(request.event_ids_size(), kMaxBatchItems, "events"));
  v1::DismissEventsResponse response;
  FS_RETURN_IF_ERROR(context.services.events.Run([&](events::EventTransaction& transaction) {
    events::EventTables& tables = transaction.tables;
    auto rows = ReadListedEvents(tables, gallery, request.event_ids());
    response.set_event_count(static_cast<int32_t>(rows.size()));
    for (events::EventRow& row : rows) {
      if (request.erase()) {
        tables.DeleteEvent(row.id);
      } else if (!row.details.is_dismissed()) {
        row.sequence = transaction.TakeSequence();
        row.details.set_is_dismissed(true);
        row.details.set_has_crop(false);
        tables.Put(row);
        tables.DeleteCrop(row.id);
        tables.DeleteWeights(row.id);
      }
    }
    return absl::OkStatus();
  }));
  if (response.event_count() > 0) FS_RETURN_IF_ERROR(AuditEventWrite(context, gallery, 0, 0));
  return response;
}

}  // namespace facespace::app
