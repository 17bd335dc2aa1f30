// Listing, fetching and watching events.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "server/app/event_requests.h"
#include "server/app/handlers.h"
#include "server/app/names.h"
#include "server/app/paging.h"
#include "server/events/event_reader.h"

namespace facespace::app {
namespace {

using events::CameraRecord;
using events::EventRow;
using events::EventTables;

// With the log's listener interval, a response follows within 10 seconds.
constexpr std::chrono::milliseconds kWatchHeartbeatInterval(7500);
constexpr size_t kMaxWatchedEventsPerResponse = 100;

struct EventFilter {
  GalleryId gallery = 0;
  std::string camera;
  SubjectId subject = 0;
};

template <typename Request>
absl::StatusOr<EventFilter> ReadEventFilter(const Context& context, const Request& request) {
  EventFilter filter;
  FS_ASSIGN_OR_RETURN(filter.gallery,
                      FindGallery(*context.snapshot, context.principal, request.gallery()));
  FS_ASSIGN_OR_RETURN(filter.camera, ReadCameraName(request.camera()));
  FS_RETURN_IF_ERROR(CheckEventVerdict(request.verdict()));
  if (request.subject().empty()) return filter;
  FS_ASSIGN_OR_RETURN(const SubjectRef subject, FindSubject(*context.snapshot, context.principal,
                                                            request.gallery(), request.subject()));
  filter.subject = subject.id;
  return filter;
}

absl::StatusOr<int64_t> ReadMicroseconds(double seconds, const char* field) {
  constexpr double kMaxSeconds = 9e12;
  if (std::isnan(seconds)) return Error(v1::INVALID_REQUEST, field, " must be a number");
  return std::llround(std::clamp(seconds, 0.0, kMaxSeconds) * events::kMicrosecondsPerSecond);
}

absl::StatusOr<events::EventQuery> MakeEventQuery(const v1::ListEventsRequest& request,
                                                  const EventFilter& filter, const Page& page) {
  events::EventQuery query{.gallery = filter.gallery,
                           .subject = filter.subject,
                           .oldest_first = request.oldest_first(),
                           .limit = page.remaining_items + 1};
  if (request.verdict() != v1::VERDICT_UNSPECIFIED) {
    query.is_named = request.verdict() == v1::VERDICT_MATCH;
  }
  FS_ASSIGN_OR_RETURN(query.min_id, ReadMicroseconds(request.since(), "since"));
  if (request.has_until()) {
    FS_ASSIGN_OR_RETURN(const int64_t until_us, ReadMicroseconds(request.until(), "until"));
    query.max_id = until_us - 1;
  }
  if (request.oldest_first()) {
    query.min_id = std::max(query.min_id, page.first_id);
  } else if (!request.page_token().empty()) {
    query.max_id = std::min(query.max_id, page.first_id);
  }
  if (filter.subject != 0 && request.verdict() == v1::VERDICT_UNKNOWN) query.limit = 0;
  return query;
}

// The state of one WatchEvents call.
class EventWatch {
 public:
  EventWatch(events::EventLog& log, GalleryId gallery, events::ChangeFilter filter,
             std::optional<int64_t> cursor)
      : gallery_(gallery),
        filter_(std::move(filter)),
        cursor_(cursor),
        listener_(log.change_listeners(), [this] { signal_->Notify(); }) {}

  const std::shared_ptr<StreamSignal>& signal() const { return signal_; }

  absl::StatusOr<StreamItem<v1::WatchEventsResponse>> Poll(const Context& context) {
    if (context.snapshot->galleries.Find(gallery_) == nullptr) {
      return Error(v1::GALLERY_NOT_FOUND, "the gallery was deleted during the call");
    }
    const auto now = std::chrono::steady_clock::now();
    const bool is_response_due = !cursor_ || now - response_time_ >= kWatchHeartbeatInterval;
    FS_ASSIGN_OR_RETURN(events::ChangePage page, ReadNextPage(context.services.events));
    cursor_ = page.cursor;
    if (page.changes.empty() && !is_response_due) {
      if (page.has_more) signal_->Notify();
      return StreamItem<v1::WatchEventsResponse>();
    }
    response_time_ = now;
    v1::WatchEventsResponse response;
    for (events::EventChange& change : page.changes)
      *response.add_events() = std::move(change.event);
    response.set_cursor(std::to_string(page.cursor));
    response.set_generation(page.generation);
    return StreamItem<v1::WatchEventsResponse>{.response = std::move(response)};
  }

 private:
  absl::StatusOr<events::ChangePage> ReadNextPage(events::EventLog& log) const {
    if (cursor_) return ReadChangePage(log, filter_, *cursor_, kMaxWatchedEventsPerResponse);
    events::LogHead head;
    FS_RETURN_IF_ERROR(log.Read([&](EventTables& tables) { head = tables.ReadHead(); }));
    return events::ChangePage{{}, head.last_sequence(), head.generation()};
  }

  const GalleryId gallery_;
  const events::ChangeFilter filter_;
  std::optional<int64_t> cursor_;
  std::chrono::steady_clock::time_point response_time_ = std::chrono::steady_clock::now();
  const std::shared_ptr<StreamSignal> signal_ = std::make_shared<StreamSignal>();
  const events::CallbackList::Registration listener_;
};

}  // namespace

absl::StatusOr<v1::ListEventsResponse> ListEvents(const Context& context,
                                                  const v1::ListEventsRequest& request) {
  FS_ASSIGN_OR_RETURN(const EventFilter filter, ReadEventFilter(context, request));
  FS_ASSIGN_OR_RETURN(Page page, ReadPage(request));
  FS_ASSIGN_OR_RETURN(events::EventQuery query, MakeEventQuery(request, filter, page));
  events::LogHead head;
  std::vector<CameraRecord> cameras;
  std::vector<EventRow> rows;
  FS_RETURN_IF_ERROR(context.services.events.Read([&](EventTables& tables) {
    head = tables.ReadHead();
    cameras = tables.ReadCameras(filter.gallery);
    if (!filter.camera.empty()) {
      const auto camera = std::ranges::find(cameras, filter.camera, &CameraRecord::name);
      if (camera == cameras.end()) return;
      query.camera = camera->id();
    }
    rows = tables.ReadEvents(query);
  }));
  FS_ASSIGN_OR_RETURN(const auto snapshot, context.services.events.GetSnapshot(head.revision()));

  v1::ListEventsResponse response;
  response.set_cursor(std::to_string(head.last_sequence()));
  response.set_generation(head.generation());
  for (const EventRow& row : rows) {
    std::optional<v1::Event> event = DescribeEvent(row, *snapshot, cameras);
    if (!page.TryAdd(row.id, response, event ? event->ByteSizeLong() : 0)) break;
    if (event) *response.add_events() = *std::move(event);
  }
  return response;
}

absl::StatusOr<v1::Event> GetEvent(const Context& context, const v1::GetEventRequest& request) {
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(*context.snapshot, context.principal, request.gallery()));
  int64_t revision = 0;
  std::optional<EventRow> row;
  std::vector<CameraRecord> cameras;
  std::string crop;
  FS_RETURN_IF_ERROR(context.services.events.Read([&](EventTables& tables) {
    revision = tables.ReadHead().revision();
    row = tables.ReadEvent(request.event_id());
    cameras = tables.ReadCameras(gallery);
    crop = tables.ReadCrop(request.event_id());
  }));
  FS_ASSIGN_OR_RETURN(const auto snapshot, context.services.events.GetSnapshot(revision));
  std::optional<v1::Event> event;
  if (row && row->gallery == gallery) event = DescribeEvent(*row, *snapshot, cameras);
  if (!event) return Error(v1::EVENT_NOT_FOUND, "the gallery has no event ", request.event_id());
  if (!crop.empty()) event->set_crop(std::move(crop));
  return *std::move(event);
}

absl::StatusOr<ResponseStream<v1::WatchEventsResponse>> WatchEvents(
    const Context& context, const v1::WatchEventsRequest& request) {
  FS_ASSIGN_OR_RETURN(const EventFilter filter, ReadEventFilter(context, request));
  FS_RETURN_IF_ERROR(CheckEventTrigger(request.trigger()));
  std::optional<int64_t> cursor;
  if (!request.cursor().empty() &&
      (!absl::SimpleAtoi(request.cursor(), &cursor.emplace()) || *cursor < 0)) {
    return Error(v1::INVALID_REQUEST, "cursor must be the cursor of an earlier response");
  }
  const auto watch = std::make_shared<EventWatch>(
      context.services.events, filter.gallery,
      events::ChangeFilter{request.trigger(),
                           context.snapshot->galleries.Find(filter.gallery)->name, filter.camera,
                           filter.subject, request.verdict()},
      cursor);
  return ResponseStream<v1::WatchEventsResponse>{
      [watch](const Context& current) { return watch->Poll(current); }, watch->signal()};
}

absl::StatusOr<v1::ListLastSeenResponse> ListLastSeen(const Context& context,
                                                      const v1::ListLastSeenRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(snapshot, context.principal, request.gallery()));
  FS_RETURN_IF_ERROR(CheckLimit(request.subjects_size(), kMaxPageSize, "subjects"));
  std::vector<SubjectId> subjects;
  for (const std::string& text : request.subjects()) {
    FS_ASSIGN_OR_RETURN(const std::string name, ReadName(text, "a subject"));
    const SubjectId id = snapshot.galleries.Find(gallery)->subjects.FindId(name);
    if (id != 0) subjects.push_back(id);
  }
  v1::ListLastSeenResponse response;
  FS_RETURN_IF_ERROR(context.services.events.Read([&](EventTables& tables) {
    const std::vector<CameraRecord> cameras = tables.ReadCameras(gallery);
    for (const SubjectId subject : subjects) {
      for (const EventRow& row : tables.ReadEvents({.gallery = gallery, .subject = subject})) {
        *response.add_events() = *DescribeEvent(row, snapshot, cameras);
      }
    }
  }));
  return response;
}

}  // namespace facespace::app
