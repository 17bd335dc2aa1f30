#include "server/events/event_tables.h"

#include <algorithm>
#include <array>

#include "proto/errors.h"

namespace facespace::events {
namespace {

#define FS_SELECT_EVENTS                                                                         \
  "SELECT id, gallery, camera, subject, sequence, verdict_sequence, end_sequence, details FROM " \
  "events "

// Sql caches statements by address, so each one is built once.
const char* GetListStatement(const EventQuery& query) {
  static const auto kStatements = [] {
    std::array<std::string, 12> statements;
    size_t index = 0;
    for (const char* scope : {"gallery", "camera"}) {
      for (const char* filter : {"", " AND named = $2", " AND subject = $2"}) {
        for (const char* order : {"DESC", "ASC"}) {
          statements[index++] = Cat(FS_SELECT_EVENTS "WHERE ", scope, " = $1", filter,
                                    " AND id BETWEEN $3 AND $4 ORDER BY id ", order, " LIMIT $5");
        }
      }
    }
    return statements;
  }();
  const int filter = query.subject != 0 ? 2 : (query.is_named ? 1 : 0);
  return kStatements[(query.camera != 0 ? 6 : 0) + 2 * filter + (query.oldest_first ? 1 : 0)]
      .c_str();
}

const char* GetChangesStatement(v1::EventTrigger trigger) {
  switch (trigger) {
    case v1::EVENT_TRIGGER_END:
      return FS_SELECT_EVENTS "WHERE end_sequence > $1 ORDER BY end_sequence LIMIT $2";
    case v1::EVENT_TRIGGER_ANY_CHANGE:
      return FS_SELECT_EVENTS "WHERE sequence > $1 ORDER BY sequence LIMIT $2";
    default:
      return FS_SELECT_EVENTS "WHERE verdict_sequence > $1 ORDER BY verdict_sequence LIMIT $2";
  }
}

}  // namespace

int64_t EventRow::GetSequence(v1::EventTrigger trigger) const {
  if (trigger == v1::EVENT_TRIGGER_END) return end_sequence;
  return trigger == v1::EVENT_TRIGGER_ANY_CHANGE ? sequence : verdict_sequence;
}

template <typename... Parameters>
void EventTables::Change(const char* sql, const Parameters&... parameters) {
  has_changes_ = true;
  sql_->Run(sql, parameters...);
}

template <typename... Parameters>
void EventTables::Delete(const char* sql, const Parameters&... parameters) {
  has_deletions_ = true;
  Change(sql, parameters...);
}

template <typename... Parameters>
std::vector<EventRow> EventTables::QueryEvents(const char* sql, const Parameters&... parameters) {
  std::vector<EventRow> events;
  const auto add_event = [&](const Sql::Row& row) {
    events.push_back({row.Integer(0), row.Integer(1), row.Integer(2), row.Integer(3),
                      row.Integer(4), row.Integer(5), row.Integer(6), EventDetails()});
    Decode(Field::kEvent, events.back().id, row.Bytes(7), events.back().details);
  };
  sql_->Query(sql, add_event, parameters...);
  return events;
}

template <typename Record, typename... Parameters>
std::vector<Record> EventTables::QueryRecords(Field field, const char* sql,
                                              const Parameters&... parameters) {
  std::vector<Record> records;
  const auto add_record = [&](const Sql::Row& row) {
    Decode(field, row.Integer(0), row.Bytes(1), records.emplace_back());
  };
  sql_->Query(sql, add_record, parameters...);
  return records;
}

Sql::Blob EventTables::Encode(Field field, int64_t id,
                              const google::protobuf::MessageLite& message) {
  message.SerializeToString(&plaintext_buffer_);
  return {codec_.Encode({field, id}, plaintext_buffer_, codec_buffer_)};
}

void EventTables::Decode(Field field, int64_t id, std::string_view stored,
                         google::protobuf::MessageLite& message) {
  const absl::StatusOr<std::string_view> bytes = codec_.Decode({field, id}, stored, codec_buffer_);
  if (!bytes.ok()) return Fail(bytes.status());
  if (!message.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()))) {
    Fail(Error(v1::STORAGE_FAILED, "the ", message.GetTypeName(), " with id ", id, " is damaged"));
  }
}

void EventTables::BeginWriting(bool syncs) {
  has_changes_ = has_deletions_ = false;
  if (!sql_->shared()) {
    sql_->RunScript(syncs ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    return sql_->Begin(/*writes=*/true);
  }
  sql_->Run("BEGIN ISOLATION LEVEL READ COMMITTED");
  sql_->Run("SELECT pg_advisory_xact_lock(x'46435350'::int, 3)");
  if (!syncs) sql_->Run("SET LOCAL synchronous_commit = off");
}

absl::Status EventTables::End() {
  sql_->Commit();
  sql_->RollBack();
  return sql_->TakeStatus();
}

absl::StatusOr<bool> EventTables::Purge() {
  const bool is_done = sql_->Purge();
  FS_RETURN_IF_ERROR(sql_->TakeStatus());
  return is_done;
}

LogHead EventTables::ReadHead() {
  auto heads =
      QueryRecords<LogHead>(Field::kEventLogHead, "SELECT id, record FROM event_head WHERE id = 1");
  return heads.empty() ? LogHead() : std::move(heads.front());
}

std::optional<EventRow> EventTables::ReadEvent(int64_t id) {
  std::vector<EventRow> events = QueryEvents(FS_SELECT_EVENTS "WHERE id = $1", id);
  if (events.empty()) return std::nullopt;
  return std::move(events.front());
}

std::vector<EventRow> EventTables::ReadEvents(const EventQuery& query) {
  const int64_t scope = query.camera != 0 ? query.camera : query.gallery;
  const int64_t value = query.subject != 0 ? query.subject : int64_t{query.is_named == true};
  return QueryEvents(GetListStatement(query), scope, value, query.min_id, query.max_id,
                     query.limit);
}

std::vector<EventRow> EventTables::ReadChanges(v1::EventTrigger trigger, int64_t cursor,
                                               int64_t limit) {
  return QueryEvents(GetChangesStatement(trigger), cursor, limit);
}

std::vector<EventRow> EventTables::ReadOpenEvents() {
  return QueryEvents(FS_SELECT_EVENTS "WHERE end_sequence = 0");
}

#undef FS_SELECT_EVENTS

std::vector<int64_t> EventTables::ReadGalleries() {
  std::vector<int64_t> galleries;
  sql_->Query("SELECT DISTINCT gallery FROM cameras",
              [&](const Sql::Row& row) { galleries.push_back(row.Integer(0)); });
  return galleries;
}

std::vector<int64_t> EventTables::ReadSubjects(int64_t gallery) {
  // One index lookup for each subject, where DISTINCT would read every event.
  static constexpr char kSkipScan[] = R"(
    WITH RECURSIVE seen (subject) AS (
      SELECT CAST(0 AS bigint) UNION ALL
      SELECT (SELECT events.subject FROM events
              WHERE gallery = $1 AND events.subject > seen.subject
              ORDER BY events.subject LIMIT 1)
      FROM seen WHERE seen.subject IS NOT NULL)
    SELECT subject FROM seen WHERE subject > 0)";
  std::vector<int64_t> subjects;
  sql_->Query(kSkipScan, [&](const Sql::Row& row) { subjects.push_back(row.Integer(0)); }, gallery);
  return subjects;
}

std::string EventTables::ReadCrop(int64_t event) {
  std::string png;
  const auto decode = [&](const Sql::Row& row) {
    const auto bytes = codec_.Decode({Field::kEventCrop, event}, row.Bytes(0), codec_buffer_);
    Fail(bytes.status());
    png = bytes.value_or("");
  };
  sql_->Query("SELECT png FROM event_crops WHERE id = $1", decode, event);
  return png;
}

std::vector<std::pair<int64_t, EventWeights>> EventTables::ReadWeights(int64_t gallery,
                                                                       int64_t limit) {
  std::vector<std::pair<int64_t, EventWeights>> rows;
  const auto add_row = [&](const Sql::Row& row) {
    auto& [id, weights] = rows.emplace_back(row.Integer(0), EventWeights());
    Decode(Field::kEventWeights, id, row.Bytes(1), weights);
  };
  sql_->Query("SELECT id, record FROM event_weights WHERE gallery = $1 ORDER BY id DESC LIMIT $2",
              add_row, gallery, limit);
  return rows;
}

std::vector<CameraRecord> EventTables::ReadCameras(int64_t gallery) {
  return QueryRecords<CameraRecord>(
      Field::kCamera, "SELECT id, record FROM cameras WHERE $1 IN (0, gallery) ORDER BY id",
      gallery);
}

std::optional<CameraRecord> EventTables::FindCamera(int64_t gallery, std::string_view name) {
  std::vector<CameraRecord> cameras = ReadCameras(gallery);
  const auto camera = std::ranges::find(cameras, name, &CameraRecord::name);
  if (camera == cameras.end()) return std::nullopt;
  return std::move(*camera);
}

std::vector<WebhookRecord> EventTables::ReadWebhooks() {
  return QueryRecords<WebhookRecord>(Field::kWebhook,
                                     "SELECT id, record FROM webhooks ORDER BY id");
}

std::vector<std::string> EventTables::ReadRetainedTopics() {
  std::vector<std::string> topics;
  sql_->Query("SELECT topic FROM retained_topics",
              [&](const Sql::Row& row) { topics.emplace_back(row.Bytes(0)); });
  return topics;
}

void EventTables::Put(const LogHead& head) {
  Change("INSERT INTO event_head VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET record = $1",
         Encode(Field::kEventLogHead, 1, head));
}

void EventTables::Put(const EventRow& event) {
  Change(R"(
    INSERT INTO events VALUES ($1, $2, $3, $4, CASE WHEN $4 = 0 THEN 0 ELSE 1 END, $5, $6, $7, $8)
    ON CONFLICT (id) DO UPDATE SET subject = $4, named = excluded.named, sequence = $5,
                                   verdict_sequence = $6, end_sequence = $7, details = $8)",
         event.id, event.gallery, event.camera, event.subject, event.sequence,
         event.verdict_sequence, event.end_sequence,
         Encode(Field::kEvent, event.id, event.details));
}

void EventTables::Put(const CameraRecord& camera) {
  Change("INSERT INTO cameras VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET record = $3",
         camera.id(), camera.gallery(), Encode(Field::kCamera, camera.id(), camera));
}

void EventTables::Put(const WebhookRecord& webhook) {
  Change("INSERT INTO webhooks VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET record = $2",
         webhook.id(), Encode(Field::kWebhook, webhook.id(), webhook));
}

void EventTables::PutCrop(int64_t event, std::string_view png) {
  Change("INSERT INTO event_crops VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET png = $2", event,
         Sql::Blob{codec_.Encode({Field::kEventCrop, event}, png, codec_buffer_)});
}

void EventTables::PutWeights(int64_t event, int64_t gallery, const EventWeights& weights) {
  Change("INSERT INTO event_weights VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET record = $3",
         event, gallery, Encode(Field::kEventWeights, event, weights));
}

void EventTables::PutRetainedTopic(std::string_view topic) {
  Change("INSERT INTO retained_topics VALUES ($1) ON CONFLICT DO NOTHING", Sql::Blob{topic});
}

void EventTables::MoveEvents(int64_t gallery, int64_t from_subject, int64_t into_subject) {
  Change("UPDATE events SET subject = $3 WHERE gallery = $1 AND subject = $2", gallery,
         from_subject, into_subject);
}

int64_t EventTables::DeleteEvents(const EventQuery& query) {
  const std::vector<EventRow> events = ReadEvents(query);
  for (const EventRow& event : events) DeleteEvent(event.id);
  return std::ssize(events);
}

void EventTables::DeleteEvent(int64_t id) {
  DeleteCrop(id);
  DeleteWeights(id);
  Delete("DELETE FROM events WHERE id = $1", id);
}

void EventTables::DeleteCrop(int64_t event) {
  Delete("DELETE FROM event_crops WHERE id = $1", event);
}

// The weights derive from the crop, so deleting them alone needs no purge.
void EventTables::DeleteWeights(int64_t event) {
  Change("DELETE FROM event_weights WHERE id = $1", event);
}

void EventTables::DeleteCamera(int64_t id) { Delete("DELETE FROM cameras WHERE id = $1", id); }

void EventTables::DeleteWebhook(int64_t id) { Delete("DELETE FROM webhooks WHERE id = $1", id); }

void EventTables::DeleteRetainedTopic(std::string_view topic) {
  Change("DELETE FROM retained_topics WHERE topic = $1", Sql::Blob{topic});
}

}  // namespace facespace::events
