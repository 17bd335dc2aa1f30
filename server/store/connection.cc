// Connection's transactions and writes.

#include "server/store/connection.h"

#include "proto/errors.h"
#include "server/store/schema.h"

namespace facespace {
namespace {

using Blob = Sql::Blob;

}  // namespace

Sql::Blob Connection::Encode(Field field, int64_t id, std::string_view plaintext,
                             std::string&& buffer) const {
  return {codec_.Encode({field, id}, plaintext, buffer)};
}

void Connection::BeginWriting() {
  next_audit_id_ = 0;
  sql_->Begin(/*writes=*/true);
}

absl::Status Connection::End() {
  sql_->Commit();
  sql_->RollBack();
  return sql_->TakeStatus();
}

void Connection::Abandon() {
  sql_->RollBack();
  sql_->TakeStatus().IgnoreError();
}

absl::StatusOr<bool> Connection::Purge() {
  const bool done = sql_->Purge();
  FS_RETURN_IF_ERROR(sql_->TakeStatus());
  return done;
}

void Connection::Put(const v1::HeadRecord& head) {
  sql_->Run("INSERT INTO head VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET record = $1",
            Encode(Field::kHead, 1, head.SerializeAsString()));
}

void Connection::Put(const v1::ModelRecord& model) {
  sql_->Run(
      "INSERT INTO models VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET info = $2, file = $3",
      model.id(), Encode(Field::kModelInfo, model.id(), model.info().SerializeAsString()),
      Encode(Field::kModelFile, model.id(), model.file()));
}

void Connection::Put(const v1::GalleryRecord& gallery) {
  sql_->Run("INSERT INTO galleries VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET record = $2",
            gallery.id(), Encode(Field::kGallery, gallery.id(), gallery.SerializeAsString()));
}

void Connection::Put(const v1::SubjectRecord& subject) {
  sql_->Run(
      "INSERT INTO subjects VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE "
      "SET gallery = $2, name = $3, metadata = $4, learned = $5, create_time = $6, "
      "expire_time = $7, last_learn_time = $8",
      subject.id(), subject.gallery(),
      Encode(Field::kSubjectName, subject.id(), subject.name()).bytes,
      Encode(Field::kSubjectMetadata, subject.id(), subject.metadata().SerializeAsString()),
      int64_t{subject.learned()}, subject.create_time(), subject.expire_time(),
      subject.last_learn_time());
}

void Connection::Put(const v1::FaceRecord& face, int64_t model) {
  sql_->Run(
      "INSERT INTO faces VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE "
      "SET gallery = $2, subject = $3, digest = $4, has_crop = $5, create_time = $6",
      face.id(), face.gallery(), face.subject(), face.digest(), int64_t{face.has_crop()},
      face.create_time());
  if (!face.weights().empty()) PutWeights(model, face.id(), WeightsOf(face));
  if (!face.crop().empty()) {
    sql_->Run("INSERT INTO crops VALUES ($1, $2) ON CONFLICT (face) DO UPDATE SET png = $2",
              face.id(), Encode(Field::kCrop, face.id(), face.crop()));
  }
  if (face.has_origin()) PutOrigin(face.id(), face.origin());
}

void Connection::PutOrigin(int64_t face, const v1::OriginRecord& origin) {
  sql_->Run("INSERT INTO origins VALUES ($1, $2) ON CONFLICT (face) DO UPDATE SET record = $2",
            face, Encode(Field::kOrigin, face, origin.SerializeAsString()));
}

void Connection::Put(const v1::KeyRecord& key) {
  sql_->Run("INSERT INTO keys VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET record = $2", key.id(),
            Encode(Field::kKey, key.id(), key.SerializeAsString()));
}

void Connection::Put(const v1::AuditEntry& entry) {
  int64_t id = entry.entry_id();
  if (id == 0) {
    // Unlike a sequence, the highest id stays correct after a restore.
    if (next_audit_id_ == 0) next_audit_id_ = sql_->QueryInteger("SELECT max(id) FROM audit") + 1;
    id = next_audit_id_++;
  }
  sql_->Run("INSERT INTO audit VALUES ($1, $2)", id,
            Encode(Field::kAuditEntry, id, entry.SerializeAsString()));
}

void Connection::PutWeights(int64_t model, int64_t face, std::span<const float> weights) {
  const int64_t key = GetWeightsKeyBase(model) + face;
  const std::string_view bytes(reinterpret_cast<const char*>(weights.data()), weights.size_bytes());
  sql_->Run(
      "INSERT INTO weights VALUES ($1, $2) ON CONFLICT (model_and_face) DO UPDATE SET floats = $2",
      key, Encode(Field::kWeights, key, bytes));
}

void Connection::PutIdempotencyRecord(std::string_view request, const IdempotencyRecord& record,
                                      int64_t time) {
  sql_->Run("INSERT INTO receipts VALUES ($1, $2, $3, $4, $5, $6)", Blob{request},
            record.fingerprint, record.revision, record.face, int64_t{record.duplicate}, time);
}

void Connection::DeleteModel(int64_t id) {
  sql_->Run("DELETE FROM models WHERE id = $1", id);
  sql_->Run("DELETE FROM weights WHERE model_and_face >= $1 AND model_and_face < $2",
            GetWeightsKeyBase(id), GetWeightsKeyBase(id + 1));
}

void Connection::DeleteGallery(int64_t id) { sql_->Run("DELETE FROM galleries WHERE id = $1", id); }
void Connection::DeleteSubject(int64_t id) { sql_->Run("DELETE FROM subjects WHERE id = $1", id); }
void Connection::DeleteKey(int64_t id) { sql_->Run("DELETE FROM keys WHERE id = $1", id); }

void Connection::DeleteFace(int64_t id) {
  sql_->Run("DELETE FROM faces WHERE id = $1", id);
  sql_->Run("DELETE FROM crops WHERE face = $1", id);
  sql_->Run("DELETE FROM origins WHERE face = $1", id);
  // With IN, PostgreSQL may plan a scan of the weights table.
  sql_->Run(
      shared() ? "DELETE FROM weights WHERE model_and_face = "
                 "ANY (ARRAY(SELECT (id << 40) + $1 FROM models))"
               : "DELETE FROM weights WHERE model_and_face IN (SELECT (id << 40) + $1 FROM models)",
      id);
}

void Connection::DeleteIdempotencyRecordsBefore(int64_t time) {
  // In SQLite, rowid order is time order, so only the deleted rows are read, without an index.
  sql_->Run(shared() ? "DELETE FROM receipts WHERE time < $1"
                     : "DELETE FROM receipts WHERE rowid < "
                       "(SELECT rowid FROM receipts WHERE time >= $1 ORDER BY rowid LIMIT 1)",
            time);
}

bool Connection::DeleteOtherWeights(int64_t active_model, int limit) {
  const auto delete_range = [&](int64_t first, int64_t end) {
    const int64_t last = sql_->QueryInteger(
        "SELECT model_and_face FROM weights WHERE model_and_face >= $1 AND model_and_face < $2 "
        "ORDER BY model_and_face LIMIT $3",
        first, end, int64_t{limit});
    if (last == 0) return false;
    sql_->Run("DELETE FROM weights WHERE model_and_face BETWEEN $1 AND $2", first, last);
    return true;
  };
  return delete_range(0, GetWeightsKeyBase(active_model)) ||
         delete_range(GetWeightsKeyBase(active_model + 1), std::numeric_limits<int64_t>::max());
}

}  // namespace facespace
