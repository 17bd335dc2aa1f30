// Reads events as the API presents them.

#ifndef FACESPACE_SERVER_EVENTS_EVENT_READER_H_
#define FACESPACE_SERVER_EVENTS_EVENT_READER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "facespace/v1/events.pb.h"
#include "server/events/event_log.h"

namespace facespace::events {

inline double ToSeconds(int64_t time_us) {
  return static_cast<double>(time_us) / kMicrosecondsPerSecond;
}

v1::Box ToApiBox(const FaceBox& box);

// Resolves the ids of `row`. `cameras` is in order of id. Returns nullopt if `snapshot` lacks the
// gallery or the subject, which happens until the log has followed their deletion or merge.
std::optional<v1::Event> DescribeEvent(const EventRow& row, const Snapshot& snapshot,
                                       std::span<const CameraRecord> cameras);

// An empty or zero member matches every event.
struct ChangeFilter {
  v1::EventTrigger trigger = v1::EVENT_TRIGGER_UNSPECIFIED;
  std::string gallery{};
  std::string camera{};
  SubjectId subject = 0;
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
};

struct EventChange {
  EventRow row;
  v1::Event event;
  int64_t sequence = 0;  // Of the change that the filter's trigger reports.
};

inline double GetAgeSeconds(const EventChange& change) {
  return ToSeconds(GetTimeMicroseconds() - change.sequence);
}

struct ChangePage {
  std::vector<EventChange> changes;
  int64_t cursor = 0;  // Resumes after this page.
  int64_t generation = 0;
  bool has_more = false;  // The next page may have changes now, even if this one has none.
};

// Returns up to `max_count` of the changes after `cursor`, in order. The work is bounded.
absl::StatusOr<ChangePage> ReadChangePage(EventLog& log, const ChangeFilter& filter, int64_t cursor,
                                          size_t max_count);

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_EVENT_READER_H_
