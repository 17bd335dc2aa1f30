#include "server/state/load.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "proto/errors.h"

namespace facespace {
namespace {

absl::Status MakeCorruptionError(std::string_view record_kind, int64_t id) {
  return Error(v1::STORAGE_FAILED, "the store is damaged at ", record_kind, " ", id,
               "; restore a backup with `facespace-server restore`");
}

absl::Status LoadWeights(Connection& store, int64_t model, WeightIndex& index) {
  const auto add = [&](const v1::Record& record) {
    const v1::FaceRecord& face = record.face();
    FS_RETURN_IF_ERROR(CheckStoredWeights(face, *index.model()));
    index.Add(face.gallery(), face.subject(), face.id(), WeightsOf(face));
    return absl::OkStatus();
  };
  store.ScanTable(v1::Record::kFace, {.detail = ScanOptions::kWeights, .model = model}, add);
  index.Prepare();
  return store.status();
}

}  // namespace

absl::Status LoadRecord(const v1::Record& record, Snapshot& snapshot) {
  const int64_t max_id =
      std::max({record.gallery().id(), record.subject().id(), record.key().id()});
  if (max_id >= kIdLimit) return MakeCorruptionError("id", max_id);
  if (record.has_head()) snapshot.head = record.head();
  if (record.has_model()) snapshot.Put(record.model());
  if (record.has_gallery()) {
    if (!IsValidRetention(record.gallery().retention()))
      return MakeCorruptionError("gallery", record.gallery().id());
    snapshot.Put(record.gallery());
  }
  if (record.has_key()) snapshot.Put(record.key());
  if (record.has_subject()) {
    const v1::SubjectRecord& subject = record.subject();
    const auto is_time = [](int64_t time) { return time >= 0 && time <= kMaxUnixTime; };
    if (snapshot.galleries.Find(subject.gallery()) == nullptr || !is_time(subject.expire_time()) ||
        !is_time(subject.last_learn_time())) {
      return MakeCorruptionError("subject", subject.id());
    }
    snapshot.Put(subject);
  }
  if (record.has_face()) {
    const v1::FaceRecord& face = record.face();
    if (snapshot.FindSubject(face.gallery(), face.subject()) == nullptr) {
      return MakeCorruptionError("face", face.id());
    }
    snapshot.Put(face);
  }
  return absl::OkStatus();
}

absl::Status CheckStoredWeights(const v1::FaceRecord& face, const Model& model) {
  const bool is_valid =
      face.weights_size() == model.matching().dimensions && face.subject() > 0 &&
      std::ranges::all_of(face.weights(), [](float x) { return std::isfinite(x); });
  return is_valid ? absl::OkStatus() : MakeCorruptionError("face", face.id());
}

absl::StatusOr<StoreState> LoadStoreState(Connection& store, Connection* second,
                                          std::shared_ptr<const Model> parsed_model) {
  const LogPosition position = store.ReadLogEnd();
  const int64_t active = store.ReadHead().active_model();
  absl::StatusOr<std::shared_ptr<const Model>> model = std::move(parsed_model);
  if (!*model || (active != 0 && store.ReadModelInfo(active).model_id() != (*model)->id())) {
    model = Model::Parse(store.ReadModelFile(active));
  }
  FS_RETURN_IF_ERROR(store.status());
  FS_RETURN_IF_ERROR(Annotate(model.status(), "the store's model"));

  const auto index = std::make_shared<WeightIndex>(*model);
  const auto snapshot = std::make_shared<Snapshot>();
  auto weights = std::async(second != nullptr ? std::launch::async : std::launch::deferred, [&] {
    return LoadWeights(second != nullptr ? *second : store, active, *index);
  });
  store.Scan({.detail = ScanOptions::kNames},
             [&](const v1::Record& record) { return LoadRecord(record, *snapshot); });
  FS_RETURN_IF_ERROR(weights.get());
  FS_RETURN_IF_ERROR(store.status());
  index->Publish(*snapshot);
  return StoreState{snapshot, index, position};
}

}  // namespace facespace
