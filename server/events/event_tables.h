// The tables of the event store, read and written as records. docs/storage.md describes them.

#ifndef FACESPACE_SERVER_EVENTS_EVENT_TABLES_H_
#define FACESPACE_SERVER_EVENTS_EVENT_TABLES_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/archive/record_codec.h"
#include "facespace/v1/events.pb.h"
#include "server/events/event_records.pb.h"
#include "server/store/sql.h"

namespace facespace::events {

inline constexpr int64_t kMicrosecondsPerSecond = 1'000'000;
inline constexpr int64_t kMaxEventId = std::numeric_limits<int64_t>::max();

// Names are not stored, so a rename changes no row.
struct EventRow {
  bool has_ended() const { return end_sequence != 0; }
  // The sequence number of the last change that `trigger` reports.
  int64_t GetSequence(v1::EventTrigger trigger) const;

  // The start time in microseconds, raised until it is unique. A time range is thus a key range.
  int64_t id = 0;
  int64_t gallery = 0;
  int64_t camera = 0;
  int64_t subject = 0;  // 0 if unknown.
  int64_t sequence = 0;
  int64_t verdict_sequence = 0;
  int64_t end_sequence = 0;
  EventDetails details;
};

// Each combination of filters has an index of its own.
struct EventQuery {
  int64_t gallery = 0;
  int64_t camera = 0;              // Of `gallery`, or 0 for any.
  int64_t subject = 0;             // 0 for any.
  std::optional<bool> is_named{};  // Ignored with `subject`.
  int64_t min_id = 0;
  int64_t max_id = kMaxEventId;
  bool oldest_first = false;
  int64_t limit = 1;
};

// One connection. Not thread-safe. Errors are sticky, as in Sql, and End reports them.
class EventTables {
 public:
  // `codec` must outlive this object.
  EventTables(std::unique_ptr<Sql> sql, const RecordCodec& codec)
      : sql_(std::move(sql)), codec_(codec) {}

  void BeginReading() { sql_->Begin(/*writes=*/false); }
  // Excludes the event writers of other replicas, but no writer of the galleries. Without `syncs`,
  // the commit survives a crash of the server but not of the machine.
  void BeginWriting(bool syncs);
  // Commits, or rolls back if there was an error.
  absl::Status End();
  void Fail(const absl::Status& status) { sql_->Fail(status); }
  bool ok() const { return sql_->status().ok(); }

  // Whether the open transaction has changed a row, and whether it has deleted one.
  bool has_changes() const { return has_changes_; }
  bool has_deletions() const { return has_deletions_; }

  // As Connection::Purge.
  absl::StatusOr<bool> Purge();

  LogHead ReadHead();
  std::optional<EventRow> ReadEvent(int64_t id);
  std::vector<EventRow> ReadEvents(const EventQuery& query);
  // The events whose GetSequence(trigger) exceeds `cursor`, in that order.
  std::vector<EventRow> ReadChanges(v1::EventTrigger trigger, int64_t cursor, int64_t limit);
  std::vector<EventRow> ReadOpenEvents();
  // The galleries that have a camera, which every event has.
  std::vector<int64_t> ReadGalleries();
  // The subjects that have an event.
  std::vector<int64_t> ReadSubjects(int64_t gallery);
  // Empty if the event has none.
  std::string ReadCrop(int64_t event);
  // By event id, newest first.
  std::vector<std::pair<int64_t, EventWeights>> ReadWeights(int64_t gallery, int64_t limit);
  // Of all galleries if `gallery` is 0. In order of id.
  std::vector<CameraRecord> ReadCameras(int64_t gallery);
  std::optional<CameraRecord> FindCamera(int64_t gallery, std::string_view name);
  std::vector<WebhookRecord> ReadWebhooks();
  // The MQTT topics that may hold a retained message.
  std::vector<std::string> ReadRetainedTopics();

  // Each inserts the record, or replaces the one with its id.
  void Put(const LogHead& head);
  void Put(const EventRow& event);
  void Put(const CameraRecord& camera);
  void Put(const WebhookRecord& webhook);
  void PutCrop(int64_t event, std::string_view png);
  void PutWeights(int64_t event, int64_t gallery, const EventWeights& weights);
  void PutRetainedTopic(std::string_view topic);

  void MoveEvents(int64_t gallery, int64_t from_subject, int64_t into_subject);

  // Deletes the events that ReadEvents would return, with their crops and weights. Returns their
  // count.
  int64_t DeleteEvents(const EventQuery& query);
  void DeleteEvent(int64_t id);
  void DeleteCrop(int64_t event);
  void DeleteWeights(int64_t event);
  // Requires that the camera has no events.
  void DeleteCamera(int64_t id);
  void DeleteWebhook(int64_t id);
  void DeleteRetainedTopic(std::string_view topic);

 private:
  using Field = RecordLocation::Field;

  template <typename... Parameters>
  void Change(const char* sql, const Parameters&... parameters);
  template <typename... Parameters>
  void Delete(const char* sql, const Parameters&... parameters);
  template <typename... Parameters>
  std::vector<EventRow> QueryEvents(const char* sql, const Parameters&... parameters);
  // `sql` selects an id and a record.
  template <typename Record, typename... Parameters>
  std::vector<Record> QueryRecords(Field field, const char* sql, const Parameters&... parameters);

  // The result is valid until the next call.
  Sql::Blob Encode(Field field, int64_t id, const google::protobuf::MessageLite& message);
  void Decode(Field field, int64_t id, std::string_view stored,
              google::protobuf::MessageLite& message);

  std::unique_ptr<Sql> sql_;
  const RecordCodec& codec_;
  std::string plaintext_buffer_;
  std::string codec_buffer_;
  bool has_changes_ = false;
  bool has_deletions_ = false;
};

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_EVENT_TABLES_H_
