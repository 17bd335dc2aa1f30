// Connection's reads and scans.

#include <algorithm>
#include <cstring>

#include "absl/strings/str_join.h"
#include "proto/errors.h"
#include "server/store/connection.h"
#include "server/store/schema.h"

namespace facespace {
namespace {

using Row = Sql::Row;

// Reads a table in pages, because libpq buffers a whole result. `sql` must select the id first, for
// ids from $1 to $2, with a limit of $3 rows.
template <typename... More>
void QueryPages(Sql& store, const char* sql, const ScanOptions& options, int64_t page_rows,
                Sql::RowVisitor visit, const More&... more) {
  int64_t last = options.first_id - 1;
  for (int64_t rows = page_rows; rows == page_rows;) {
    rows = 0;
    const auto count = [&](const Row& row) {
      ++rows;
      last = row.Integer(0);
      visit(row);
    };
    store.Query(sql, count, last + 1, options.last_id, page_rows, more...);
  }
}

constexpr int64_t kRowsPerPage = 2048;
constexpr int64_t kCropsPerPage = 128;

}  // namespace

std::string_view Connection::Decode(Field field, int64_t id, std::string_view stored) {
  const absl::StatusOr<std::string_view> plaintext =
      codec_.Decode({field, id}, stored, decode_buffer_);
  if (plaintext.ok()) return *plaintext;
  sql_->Fail(plaintext.status());
  return "";
}

void Connection::DecodeMessage(Field field, int64_t id, std::string_view stored,
                               google::protobuf::MessageLite& message) {
  const std::string_view bytes = Decode(field, id, stored);
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  sql_->Fail(
      Error(v1::STORAGE_FAILED, "the store has a damaged ", message.GetTypeName(), " in row ", id));
}

void Connection::ScanFaces(const ScanOptions& options, const RecordSink& sink) {
  v1::Record record;
  const auto emit_face = [&](const Row& row) {
    v1::FaceRecord& face = *record.mutable_face();
    face.set_id(row.Integer(0));
    face.set_gallery(row.Integer(1));
    face.set_subject(row.Integer(2));
    face.set_digest(row.Integer(3));
    face.set_has_crop(row.Integer(4) != 0);
    face.set_create_time(row.Integer(5));
    // The outer joins yield no bytes for a face without weights or without a crop.
    if (options.detail != ScanOptions::kNames) {
      std::string_view floats = row.Bytes(6);
      if (!floats.empty())
        floats = Decode(Field::kWeights, GetWeightsKeyBase(options.model) + face.id(), floats);
      const size_t count = floats.size() / sizeof(float);
      face.mutable_weights()->Resize(static_cast<int>(count), 0);
      if (count > 0)
        std::memcpy(face.mutable_weights()->mutable_data(), floats.data(), count * sizeof(float));
    }
    if (options.detail == ScanOptions::kWhole) {
      const std::string_view crop = row.Bytes(7);
      face.mutable_crop()->assign(crop.empty() ? crop : Decode(Field::kCrop, face.id(), crop));
      face.clear_origin();
      if (const std::string_view origin = row.Bytes(8); !origin.empty())
        DecodeMessage(Field::kOrigin, face.id(), origin, *face.mutable_origin());
    }
    if (status().ok()) sql_->Fail(sink(record));
  };
  if (options.detail == ScanOptions::kNames) {
    return QueryPages(*sql_,
                      "SELECT * FROM faces WHERE id BETWEEN $1 AND $2 AND $4 IN (0, gallery) "
                      "ORDER BY id LIMIT $3",
                      options, kRowsPerPage, emit_face, options.gallery);
  }
  const bool crops = options.detail == ScanOptions::kWhole;
  QueryPages(*sql_,
             crops ? "SELECT faces.*, floats, png, record FROM faces "
                     "LEFT JOIN weights ON model_and_face = $5 + id "
                     "LEFT JOIN crops ON crops.face = id LEFT JOIN origins ON origins.face = id "
                     "WHERE id BETWEEN $1 AND $2 AND $4 IN (0, gallery) ORDER BY id LIMIT $3"
                   : "SELECT faces.*, floats FROM faces "
                     "LEFT JOIN weights ON model_and_face = $5 + id "
                     "WHERE id BETWEEN $1 AND $2 AND $4 IN (0, gallery) ORDER BY id LIMIT $3",
             options, crops ? kCropsPerPage : kRowsPerPage, emit_face, options.gallery,
             GetWeightsKeyBase(options.model));
}

v1::HeadRecord Connection::ReadHead() {
  v1::HeadRecord head;
  sql_->Query("SELECT record FROM head WHERE id = 1",
              [&](const Row& row) { DecodeMessage(Field::kHead, 1, row.Bytes(0), head); });
  return head;
}

v1::ModelInfo Connection::ReadModelInfo(int64_t id) {
  v1::ModelInfo info;
  const auto fill = [&](const Row& row) {
    DecodeMessage(Field::kModelInfo, id, row.Bytes(0), info);
  };
  sql_->Query("SELECT info FROM models WHERE id = $1", fill, id);
  return info;
}

std::string Connection::ReadModelFile(int64_t id) {
  std::string file;
  const auto fill = [&](const Row& row) { file = Decode(Field::kModelFile, id, row.Bytes(0)); };
  sql_->Query("SELECT file FROM models WHERE id = $1", fill, id);
  return file;
}

std::optional<v1::FaceRecord> Connection::ReadFace(int64_t id, int64_t model,
                                                   ScanOptions::Detail detail) {
  std::optional<v1::FaceRecord> face;
  ScanFaces({.detail = detail, .model = model, .first_id = id, .last_id = id},
            [&](const v1::Record& record) {
              face = record.face();
              return absl::OkStatus();
            });
  return face;
}

std::map<int64_t, v1::OriginRecord> Connection::ReadOrigins(std::span<const int64_t> faces) {
  std::map<int64_t, v1::OriginRecord> origins;
  const auto add = [&](const Row& row) {
    DecodeMessage(Field::kOrigin, row.Integer(0), row.Bytes(1), origins[row.Integer(0)]);
  };
  for (size_t first = 0; first < faces.size(); first += kRowsPerPage) {
    const std::string ids = absl::StrJoin(
        faces.subspan(first, std::min<size_t>(kRowsPerPage, faces.size() - first)), ",");
    if (shared()) {
      sql_->Query("SELECT * FROM origins WHERE face = ANY (convert_from($1, 'UTF8')::bigint[])",
                  add, Sql::Blob{Cat("{", ids, "}")});
    } else {
      sql_->Query("SELECT * FROM origins WHERE face IN (SELECT value FROM json_each($1))", add,
                  std::string_view(Cat("[", ids, "]")));
    }
  }
  return origins;
}

std::optional<IdempotencyRecord> Connection::ReadIdempotencyRecord(std::string_view request) {
  std::optional<IdempotencyRecord> record;
  const auto fill = [&](const Row& row) {
    record = IdempotencyRecord{row.Integer(0), row.Integer(1), row.Integer(2), row.Integer(3) != 0};
  };
  sql_->Query("SELECT fingerprint, revision, face, duplicate FROM receipts WHERE request = $1",
              fill, Sql::Blob{request});
  return record;
}

std::vector<v1::AuditEntry> Connection::ReadAudit(int64_t first_id, int limit) {
  std::vector<v1::AuditEntry> entries;
  const auto add = [&](const Row& row) {
    DecodeMessage(Field::kAuditEntry, row.Integer(0), row.Bytes(1), entries.emplace_back());
    entries.back().set_entry_id(row.Integer(0));
  };
  sql_->Query("SELECT id, record FROM audit WHERE id >= $1 ORDER BY id LIMIT $2", add, first_id,
              int64_t{limit});
  return entries;
}

int64_t Connection::CountWeights(int64_t model) {
  return sql_->QueryInteger(
      "SELECT count(*) FROM weights WHERE model_and_face >= $1 AND model_and_face < $2",
      GetWeightsKeyBase(model), GetWeightsKeyBase(model + 1));
}

bool Connection::HasUserData() {
  return sql_->QueryInteger(
             "SELECT coalesce((SELECT max(id) FROM subjects), (SELECT max(id) FROM keys), (SELECT "
             "max(id) FROM audit))") != 0;
}

void Connection::ScanTable(v1::Record::KindCase kind, const ScanOptions& options,
                           const RecordSink& sink) {
  v1::Record record;
  const auto scan = [&](const char* sql, const auto& fill, const auto&... more) {
    const auto emit = [&](const Row& row) {
      fill(row);
      if (status().ok()) sql_->Fail(sink(record));
    };
    QueryPages(*sql_, sql, options, kRowsPerPage, emit, more...);
  };
  switch (kind) {
    case v1::Record::kModel:
      return scan("SELECT id, info FROM models WHERE id BETWEEN $1 AND $2 ORDER BY id LIMIT $3",
                  [&](const Row& row) {
                    v1::ModelRecord& model = *record.mutable_model();
                    model.set_id(row.Integer(0));
                    if (options.detail == ScanOptions::kWhole) {
                      model.set_file(ReadModelFile(model.id()));
                    }
                    DecodeMessage(Field::kModelInfo, model.id(), row.Bytes(1),
                                  *model.mutable_info());
                  });
    case v1::Record::kGallery:
      return scan("SELECT * FROM galleries WHERE id BETWEEN $1 AND $2 ORDER BY id LIMIT $3",
                  [&](const Row& row) {
                    DecodeMessage(Field::kGallery, row.Integer(0), row.Bytes(1),
                                  *record.mutable_gallery());
                  });
    case v1::Record::kSubject:
      return scan(
          "SELECT * FROM subjects WHERE id BETWEEN $1 AND $2 AND $4 IN (0, gallery) "
          "ORDER BY id LIMIT $3",
          [&](const Row& row) {
            v1::SubjectRecord& subject = *record.mutable_subject();
            subject.set_id(row.Integer(0));
            subject.set_gallery(row.Integer(1));
            subject.mutable_name()->assign(Decode(Field::kSubjectName, subject.id(), row.Bytes(2)));
            DecodeMessage(Field::kSubjectMetadata, subject.id(), row.Bytes(3),
                          *subject.mutable_metadata());
            subject.set_learned(row.Integer(4) != 0);
            subject.set_create_time(row.Integer(5));
            subject.set_expire_time(row.Integer(6));
            subject.set_last_learn_time(row.Integer(7));
          },
          options.gallery);
    case v1::Record::kFace:
      return ScanFaces(options, sink);
    case v1::Record::kKey:
      return scan("SELECT * FROM keys WHERE id BETWEEN $1 AND $2 ORDER BY id LIMIT $3",
                  [&](const Row& row) {
                    DecodeMessage(Field::kKey, row.Integer(0), row.Bytes(1), *record.mutable_key());
                  });
    case v1::Record::kAudit:
      return scan("SELECT * FROM audit WHERE id BETWEEN $1 AND $2 ORDER BY id LIMIT $3",
                  [&](const Row& row) {
                    DecodeMessage(Field::kAuditEntry, row.Integer(0), row.Bytes(1),
                                  *record.mutable_audit());
                    record.mutable_audit()->set_entry_id(row.Integer(0));
                  });
    default:
      return;
  }
}

void Connection::Scan(ScanOptions options, const RecordSink& sink) {
  v1::Record head;
  *head.mutable_head() = ReadHead();
  if (options.detail == ScanOptions::kWhole) {
    head.mutable_head()->set_archive_kind(options.gallery != 0 ? v1::ARCHIVE_KIND_EXPORT
                                                               : v1::ARCHIVE_KIND_BACKUP);
  }
  if (status().ok()) sql_->Fail(sink(head));
  options.model = head.head().active_model();

  // When scanning one gallery, restricts a table to the row `id`.
  const auto only = [&](int64_t id) {
    ScanOptions narrow = options;
    if (options.gallery != 0) narrow.first_id = narrow.last_id = id;
    return narrow;
  };
  ScanTable(v1::Record::kModel, only(options.model), sink);
  ScanTable(v1::Record::kGallery, only(options.gallery), sink);
  ScanTable(v1::Record::kSubject, options, sink);
  ScanTable(v1::Record::kFace, options, sink);
  if (options.gallery != 0) return;
  ScanTable(v1::Record::kKey, options, sink);
  if (options.detail == ScanOptions::kWhole) ScanTable(v1::Record::kAudit, options, sink);
}

}  // namespace facespace
