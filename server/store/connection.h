// The store's tables, read and written as records.

#ifndef FACESPACE_SERVER_STORE_CONNECTION_H_
#define FACESPACE_SERVER_STORE_CONNECTION_H_

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/archive/archive.h"
#include "facespace/v1/records.pb.h"
#include "server/store/change_log.h"
#include "server/store/sql.h"

namespace facespace {

// The outcome of a write that had a request id. It holds no text of the request.
struct IdempotencyRecord {
  int64_t fingerprint = 0;  // Of the request.
  int64_t revision = 0;
  int64_t face = 0;
  bool duplicate = false;
};

struct ScanOptions {
  enum Detail {
    kNames,    // Without model files, weights, crops, origins and the audit trail.
    kWeights,  // As kNames, but with weights.
    kWhole,
  };

  int64_t gallery = 0;  // If set, only this gallery and the active model.
  Detail detail = kWhole;

  // Used only by ScanTable.
  int64_t model = 0;  // The ModelRecord.id whose weights are read.
  int64_t first_id = 1;
  int64_t last_id = std::numeric_limits<int64_t>::max();
};

// Not thread-safe. Errors are sticky, as in Sql: after one, reads return nothing, writes do
// nothing, and End reports it. schema.h opens connections.
class Connection {
 public:
  // `codec` must outlive the connection.
  Connection(std::unique_ptr<Sql> sql, const RecordCodec& codec)
      : sql_(std::move(sql)), codec_(codec) {}

  // Whether other servers write to the store too.
  bool shared() const { return sql_->shared(); }

  // Every read and write must be between a Begin call and End or Abandon. A transaction sees one
  // state of the store.
  void BeginReading() { sql_->Begin(/*writes=*/false); }
  void BeginWriting();
  // Commits and syncs, or rolls back if there was an error.
  absl::Status End();
  void Abandon();
  const absl::Status& status() const { return sql_->status(); }

  // As Sql::CheckFiles. Thread-safe.
  absl::Status CheckFiles() const { return sql_->CheckFiles(); }

  // Removes deleted data from the files of the data directory. Returns false while a reader blocks
  // that.
  absl::StatusOr<bool> Purge();

  // Each inserts the record, or replaces the one with its id. A face without weights, a crop or an
  // origin leaves the stored ones unchanged.
  void Put(const v1::HeadRecord& head);
  void Put(const v1::ModelRecord& model);
  void Put(const v1::GalleryRecord& gallery);
  void Put(const v1::SubjectRecord& subject);
  void Put(const v1::FaceRecord& face, int64_t model);
  void Put(const v1::KeyRecord& key);
  void Put(const v1::AuditEntry& entry);
  void PutOrigin(int64_t face, const v1::OriginRecord& origin);
  void PutWeights(int64_t model, int64_t face, std::span<const float> weights);
  void PutIdempotencyRecord(std::string_view request, const IdempotencyRecord& record,
                            int64_t time);

  // None of these cascades to the records that refer to the deleted one.
  void DeleteModel(int64_t id);
  void DeleteGallery(int64_t id);
  void DeleteSubject(int64_t id);
  void DeleteFace(int64_t id);
  void DeleteKey(int64_t id);
  void DeleteIdempotencyRecordsBefore(int64_t time);
  // Deletes up to `limit` weight vectors of models other than `active_model`. Returns whether it
  // deleted any.
  bool DeleteOtherWeights(int64_t active_model, int limit);

  v1::HeadRecord ReadHead();
  v1::ModelInfo ReadModelInfo(int64_t id);
  std::string ReadModelFile(int64_t id);
  // The weights are those under `model`.
  std::optional<v1::FaceRecord> ReadFace(int64_t id, int64_t model,
                                         ScanOptions::Detail detail = ScanOptions::kWhole);
  // By face id. A face that has no origin, or does not exist, has no entry.
  std::map<int64_t, v1::OriginRecord> ReadOrigins(std::span<const int64_t> faces);
  std::optional<IdempotencyRecord> ReadIdempotencyRecord(std::string_view request);
  std::vector<v1::AuditEntry> ReadAudit(int64_t first_id, int limit);
  int64_t CountWeights(int64_t model);
  // Whether there is any subject, key or audit entry.
  bool HasUserData();

  // Passes all records to `sink` in archive order. The sink's error ends the scan and is sticky.
  void Scan(ScanOptions options, const RecordSink& sink);
  // Passes the records of one kind to `sink`, in id order.
  void ScanTable(v1::Record::KindCase kind, const ScanOptions& options, const RecordSink& sink);

  // The change log has one entry per revision. Only a shared store has one.
  LogPosition AppendToLog(int64_t revision, std::span<const LoggedChange> changes);
  LogPosition ReadLogEnd();
  // The same in a write transaction, whose next audit id it fetches in the same round trip.
  LogPosition ReadLogEndAsWriter();
  // The same outside a transaction, in one round trip.
  absl::StatusOr<LogPosition> PollLogEnd();
  // Appends the changes after `after` to `changes`, and returns the log's end. Returns nullopt if
  // the log does not contain `after`.
  std::optional<LogPosition> ReadLog(LogPosition after, std::vector<LoggedChange>& changes);

  // An exclusive lock on the weights of inactive models, across replicas. It is held until it is
  // released or the connection closes.
  bool ClaimStaging();
  void ReleaseStaging();

  // Requires a shared store.
  void DeleteEverything();

 private:
  using Field = RecordLocation::Field;

  // For a statement's argument list: the result refers to `plaintext` or to the temporary `buffer`.
  Sql::Blob Encode(Field field, int64_t id, std::string_view plaintext,
                   std::string&& buffer = {}) const;

  // These set the sticky error on failure. The view is valid until the next call.
  std::string_view Decode(Field field, int64_t id, std::string_view stored);
  void DecodeMessage(Field field, int64_t id, std::string_view stored,
                     google::protobuf::MessageLite& message);

  void ScanFaces(const ScanOptions& options, const RecordSink& sink);

  std::unique_ptr<Sql> sql_;
  const RecordCodec& codec_;
  std::string decode_buffer_;
  int64_t next_audit_id_ = 0;  // In the open write transaction, or 0 if not yet read.
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_CONNECTION_H_
