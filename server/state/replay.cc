// ReplayChangeLog. The log holds only row ids, so each row is read in its current state.

#include <algorithm>
#include <set>
#include <tuple>

#include "proto/errors.h"
#include "server/state/load.h"

namespace facespace {
namespace {

class LogReplayer {
 public:
  LogReplayer(Connection& store, const Snapshot& base)
      : store_(store), base_(base), next_(std::make_shared<Snapshot>(base)) {
    next_->head = store.ReadHead();
  }

  // Removes deleted faces, and records which rows must be re-read.
  void ApplyChange(const LoggedChange& change) {
    const bool has_subject = next_->FindSubject(change.gallery, change.subject) != nullptr;
    switch (change.kind) {
      case LoggedChange::kFace:
        if (next_->FindFace(change.gallery, change.subject, change.id) == nullptr) return;
        next_->EraseFace(change.gallery, change.subject, change.id);
        removed_.push_back(change);
        stale_.emplace(v1::Record::kFace, change.id, change.gallery);
        return;
      case LoggedChange::kSubject:
        if (has_subject) stale_.emplace(v1::Record::kSubject, change.id, change.gallery);
        return;
      case LoggedChange::kEmptiedGallery:
        if (next_->galleries.Find(change.id) == nullptr) return;
        next_->EmptyGallery(change.id);
        removed_.push_back(change);
        return;
      case LoggedChange::kGallery:
        stale_.emplace(v1::Record::kGallery, change.id, 0);
        return;
      case LoggedChange::kModel:
        stale_.emplace(v1::Record::kModel, change.id, 0);
        return;
      case LoggedChange::kKey:
        stale_.emplace(v1::Record::kKey, change.id, 0);
        return;
      case LoggedChange::kEverything:
        return;
    }
  }

  // Reads each record kind after the kinds that it refers to.
  void ReadRows() {
    using enum v1::Record::KindCase;
    for (const auto kind : {kModel, kGallery, kSubject, kFace, kKey}) {
      for (const auto& [stale_kind, id, gallery] : stale_) {
        if (stale_kind == kind && !Read(kind, id, id)) EraseRecord(kind, id, gallery);
      }
      if (kind == kSubject) {
        Read(kind, base_.head.last_subject_id() + 1, next_->head.last_subject_id());
      }
      if (kind == kFace) Read(kind, base_.head.last_face_id() + 1, next_->head.last_face_id());
    }
  }

  // An index cannot be rolled back, so call this only after all reads have succeeded.
  std::shared_ptr<const Snapshot> Publish(WeightIndex& index) {
    for (const LoggedChange& change : removed_) {
      if (change.kind == LoggedChange::kFace) {
        index.Remove(change.gallery, change.subject, change.id);
      } else {
        index.Clear(change.id);
      }
    }
    for (const v1::FaceRecord& face : added_) {
      index.Add(face.gallery(), face.subject(), face.id(), WeightsOf(face));
    }
    index.Publish(*next_);
    return next_;
  }

 private:
  // Returns whether any row was found.
  bool Read(v1::Record::KindCase kind, int64_t first_id, int64_t last_id) {
    bool found = false;
    if (first_id > last_id) return found;
    const ScanOptions range{.detail = ScanOptions::kWeights,
                            .model = next_->head.active_model(),
                            .first_id = first_id,
                            .last_id = last_id};
    store_.ScanTable(kind, range, [&](const v1::Record& record) {
      found = true;
      if (record.has_face()) {
        FS_RETURN_IF_ERROR(CheckStoredWeights(record.face(), *next_->model));
        added_.push_back(record.face());
      }
      return LoadRecord(record, *next_);
    });
    return found;
  }

  void EraseRecord(v1::Record::KindCase kind, int64_t id, GalleryId gallery) {
    if (kind == v1::Record::kModel) next_->models.Erase(id);
    if (kind == v1::Record::kGallery) next_->galleries.Erase(id);
    if (kind == v1::Record::kKey) next_->keys.Erase(id);
    if (kind == v1::Record::kSubject && next_->FindSubject(gallery, id) != nullptr) {
      next_->EraseSubject(gallery, id);
    }
  }

  Connection& store_;
  const Snapshot& base_;
  std::shared_ptr<Snapshot> next_;
  std::set<std::tuple<v1::Record::KindCase, int64_t, GalleryId>> stale_;
  std::vector<LoggedChange> removed_;
  std::vector<v1::FaceRecord> added_;
};

// Replaying a change costs one round trip, in which a full reload reads thousands of rows.
constexpr size_t kFacesPerChangeReplayed = 20;
constexpr size_t kMinReplayLimit = 1000;

}  // namespace

absl::Status ReplayChangeLog(Connection& store, StoreState& store_state) {
  std::vector<LoggedChange> changes;
  const std::optional<LogPosition> end = store.ReadLog(store_state.position, changes);
  FS_RETURN_IF_ERROR(store.status());
  if (end == store_state.position) return absl::OkStatus();
  const bool needs_reload =
      !end || std::ranges::contains(changes, LoggedChange::kEverything, &LoggedChange::kind) ||
      changes.size() >
          kMinReplayLimit + store_state.snapshot->FaceCount() / kFacesPerChangeReplayed;
  if (needs_reload) {
    // A new database has no log until its first commit.
    if (store.ReadLogEnd() == store_state.position) return store.status();
    FS_ASSIGN_OR_RETURN(store_state,
                        LoadStoreState(store, /*second=*/nullptr, /*parsed_model=*/nullptr));
    return absl::OkStatus();
  }
  LogReplayer replayer(store, *store_state.snapshot);
  for (const LoggedChange& change : changes) replayer.ApplyChange(change);
  replayer.ReadRows();
  FS_RETURN_IF_ERROR(store.status());
  store_state.snapshot = replayer.Publish(*store_state.index);
  store_state.position = *end;
  return absl::OkStatus();
}

}  // namespace facespace
