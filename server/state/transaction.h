// Changes to the store and to the next snapshot, made together.

#ifndef FACESPACE_SERVER_STATE_TRANSACTION_H_
#define FACESPACE_SERVER_STATE_TRANSACTION_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/gallery/pending_gallery.h"
#include "server/state/load.h"

namespace facespace {

// Used on the writer's thread only. No other thread sees a change until Commit succeeds. A change
// invalidates pointers into snapshot(), and the records that it refers to must exist.
class Transaction {
 public:
  // `store` has an open write transaction, at the same commit as `base`.
  Transaction(const Snapshot& base, Connection& store);

  // These reflect the changes so far, except for GalleryEntry::index in snapshot().
  const Snapshot& snapshot() const { return *next_; }
  Connection& store() { return store_; }
  PendingGallery& GetPendingGallery(GalleryId gallery);

  // The new revision once there is a change, and the previous one until then.
  int64_t revision() const { return next_->head.revision(); }
  int64_t now() const { return now_; }
  size_t change_count() const { return change_count_; }

  // A record without an id gets a new one and the current time. Each returns the id.
  GalleryId Put(v1::GalleryRecord gallery);
  SubjectId Put(v1::SubjectRecord subject);
  int64_t Add(v1::KeyRecord key);
  // `face` must outlive the transaction.
  FaceId Add(v1::FaceRecord& face);
  // Returns the ModelRecord.id, which is the old one if the model is stored already.
  int64_t Add(const Model& model, std::string_view file);

  void MoveFace(GalleryId gallery, FaceId face, SubjectId to);
  void DeleteFace(GalleryId gallery, SubjectId subject, FaceId face);
  // These also delete the faces.
  void DeleteSubject(GalleryId gallery, SubjectId subject);
  void EmptyGallery(GalleryId gallery);
  void DeleteGallery(GalleryId gallery);
  void DeleteKey(int64_t key);
  void DeleteModel(int64_t model);

  // `index` holds every face of snapshot(), and the store has their weights under `model`.
  void Activate(int64_t model, std::shared_ptr<WeightIndex> index);

  // To be called after writing through store().
  void RecordChange();

  // Sets the key and the action of later audit entries.
  void SetActor(int64_t key, std::string_view action);
  // The event log follows merges and emptied galleries by their `effect`.
  void Audit(GalleryId gallery, SubjectId subject, int64_t item,
             v1::AuditEntry::Effect effect = v1::AuditEntry::EFFECT_UNSPECIFIED);

  // Delays the acknowledgement of the current write until no file holds the data that it replaced.
  void RequireErasure() { erasure_required_ = true; }
  bool TakeErasureRequired() { return std::exchange(erasure_required_, false); }

  // Makes the changes durable, and applies them to `state`.
  absl::Status Commit(StoreState& state);

 private:
  // Changes are applied to `gallery` only on request, since most transactions never search.
  struct PendingChanges {
    std::vector<std::function<void(PendingGallery&)>> unapplied;
    std::optional<PendingGallery> gallery;
  };

  int64_t NewOtherId();
  void EraseFace(GalleryId gallery, SubjectId subject, FaceId face);

  std::shared_ptr<Snapshot> next_;
  Connection& store_;
  int64_t now_;
  size_t change_count_ = 0;
  bool erasure_required_ = false;
  v1::AuditEntry actor_;
  std::vector<LoggedChange> log_;
  // An index cannot be rolled back, so it changes only after the commit.
  std::vector<std::function<void(std::shared_ptr<WeightIndex>&)>> index_changes_;
  std::map<GalleryId, PendingChanges> pending_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_TRANSACTION_H_
