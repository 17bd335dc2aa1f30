#include "server/state/transaction.h"

#include <ctime>

#include "proto/errors.h"

namespace facespace {

Transaction::Transaction(const Snapshot& base, Connection& store)
    : next_(std::make_shared<Snapshot>(base)), store_(store), now_(std::time(nullptr)) {}

void Transaction::RecordChange() {
  if (change_count_++ == 0) next_->head.set_revision(revision() + 1);
}

PendingGallery& Transaction::GetPendingGallery(GalleryId gallery) {
  PendingChanges& changes = pending_[gallery];
  if (!changes.gallery) changes.gallery.emplace(*next_->galleries.Find(gallery)->index);
  for (const auto& apply : changes.unapplied) apply(*changes.gallery);
  changes.unapplied.clear();
  return *changes.gallery;
}

int64_t Transaction::NewOtherId() {
  next_->head.set_last_other_id(next_->head.last_other_id() + 1);
  return next_->head.last_other_id();
}

GalleryId Transaction::Put(v1::GalleryRecord gallery) {
  RecordChange();
  if (gallery.id() == 0) {
    gallery.set_id(NewOtherId());
    gallery.set_create_time(now_);
  }
  store_.Put(gallery);
  next_->Put(gallery);
  log_.push_back({LoggedChange::kGallery, gallery.id()});
  return gallery.id();
}

SubjectId Transaction::Put(v1::SubjectRecord subject) {
  RecordChange();
  if (subject.id() == 0) {
    subject.set_id(next_->head.last_subject_id() + 1);
    subject.set_create_time(now_);
    next_->head.set_last_subject_id(subject.id());
  } else {
    log_.push_back({LoggedChange::kSubject, subject.id(), subject.gallery(), subject.id()});
  }
  store_.Put(subject);
  next_->Put(subject);
  return subject.id();
}

int64_t Transaction::Add(v1::KeyRecord key) {
  RecordChange();
  key.set_id(NewOtherId());
  key.set_create_time(now_);
  store_.Put(key);
  next_->Put(key);
  log_.push_back({LoggedChange::kKey, key.id()});
  return key.id();
}

FaceId Transaction::Add(v1::FaceRecord& face) {
  RecordChange();
  face.set_id(next_->head.last_face_id() + 1);
  face.set_create_time(now_);
  next_->head.set_last_face_id(face.id());
  store_.Put(face, next_->head.active_model());
  next_->Put(face);
  index_changes_.emplace_back([&face](std::shared_ptr<WeightIndex>& index) {
    index->Add(face.gallery(), face.subject(), face.id(), WeightsOf(face));
  });
  pending_[face.gallery()].unapplied.emplace_back([&face](PendingGallery& pending) {
    pending.Add(face.subject(), face.id(), WeightsOf(face));
  });
  return face.id();
}

int64_t Transaction::Add(const Model& model, std::string_view file) {
  if (const int64_t stored = next_->FindModel(model.id()); stored != 0) return stored;
  RecordChange();
  v1::ModelRecord record;
  record.set_id(NewOtherId());
  record.mutable_file()->assign(file);
  v1::ModelInfo& info = *record.mutable_info();
  info.set_model_id(model.id());
  info.set_title(model.title());
  info.set_method(model.method());
  info.set_takes_photos(model.input_kind() == InputKind::kPhoto);
  info.set_dimensions(model.matching().dimensions);
  info.set_create_time(now_);
  store_.Put(record);
  next_->Put(record);
  log_.push_back({LoggedChange::kModel, record.id()});
  return record.id();
}

void Transaction::EraseFace(GalleryId gallery, SubjectId subject, FaceId face) {
  next_->EraseFace(gallery, subject, face);
  log_.push_back({LoggedChange::kFace, face, gallery, subject});
  index_changes_.emplace_back(
      [=](std::shared_ptr<WeightIndex>& index) { index->Remove(gallery, subject, face); });
  pending_[gallery].unapplied.emplace_back(
      [=](PendingGallery& pending) { pending.Remove(subject, face); });
}

void Transaction::MoveFace(GalleryId gallery, FaceId face, SubjectId to) {
  RecordChange();
  std::optional<v1::FaceRecord> record =
      store_.ReadFace(face, next_->head.active_model(), ScanOptions::kWeights);
  if (!record) return;  // The store has failed, and so will the commit.
  const SubjectId from = record->subject();
  const std::vector<float> weights(record->weights().begin(), record->weights().end());
  record->set_subject(to);
  record->clear_weights();
  store_.Put(*record, next_->head.active_model());
  EraseFace(gallery, from, face);
  next_->Put(*record);
  index_changes_.emplace_back(
      [=](std::shared_ptr<WeightIndex>& index) { index->Add(gallery, to, face, weights); });
  pending_[gallery].unapplied.emplace_back(
      [=](PendingGallery& pending) { pending.Add(to, face, weights); });
}

void Transaction::DeleteFace(GalleryId gallery, SubjectId subject, FaceId face) {
  RecordChange();
  RequireErasure();
  store_.DeleteFace(face);
  EraseFace(gallery, subject, face);
}

void Transaction::DeleteSubject(GalleryId gallery, SubjectId subject) {
  RecordChange();
  RequireErasure();
  for (auto faces = next_->FindSubject(gallery, subject)->faces; !faces.empty(); faces.pop_back()) {
    DeleteFace(gallery, subject, faces.back().id);
  }
  store_.DeleteSubject(subject);
  next_->EraseSubject(gallery, subject);
  log_.push_back({LoggedChange::kSubject, subject, gallery, subject});
}

void Transaction::EmptyGallery(GalleryId gallery) {
  RecordChange();
  RequireErasure();
  next_->galleries.Find(gallery)->subjects.ForEach(0, [&](SubjectId id, const SubjectEntry& entry) {
    for (const FaceEntry& face : entry.faces) store_.DeleteFace(face.id);
    store_.DeleteSubject(id);
    return true;
  });
  next_->EmptyGallery(gallery);
  pending_.erase(gallery);
  log_.push_back({LoggedChange::kEmptiedGallery, gallery});
  index_changes_.emplace_back([=](std::shared_ptr<WeightIndex>& index) { index->Clear(gallery); });
}

void Transaction::DeleteGallery(GalleryId gallery) {
  EmptyGallery(gallery);
  store_.DeleteGallery(gallery);
  next_->galleries.Erase(gallery);
  log_.push_back({LoggedChange::kGallery, gallery});
}

void Transaction::DeleteKey(int64_t key) {
  RecordChange();
  store_.DeleteKey(key);
  next_->keys.Erase(key);
  log_.push_back({LoggedChange::kKey, key});
}

void Transaction::DeleteModel(int64_t model) {
  RecordChange();
  RequireErasure();
  store_.DeleteModel(model);
  next_->models.Erase(model);
  log_.push_back({LoggedChange::kModel, model});
}

void Transaction::Activate(int64_t model, std::shared_ptr<WeightIndex> index) {
  RecordChange();
  next_->head.set_active_model(model);
  next_->model = index->model();
  log_.push_back({LoggedChange::kEverything});
  index_changes_.emplace_back(
      [index = std::move(index)](std::shared_ptr<WeightIndex>& active) { active = index; });
}

void Transaction::SetActor(int64_t key, std::string_view action) {
  actor_.set_key_id(key);
  actor_.mutable_action()->assign(action);
}

void Transaction::Audit(GalleryId gallery, SubjectId subject, int64_t item,
                        v1::AuditEntry::Effect effect) {
  RecordChange();
  actor_.set_revision(revision());
  actor_.set_time(now_);
  actor_.set_gallery_id(gallery);
  actor_.set_subject_id(subject);
  actor_.set_item_id(item);
  actor_.set_effect(effect);
  store_.Put(actor_);
}

absl::Status Transaction::Commit(StoreState& state) {
  if (change_count_ == 0) return store_.End();
  store_.Put(next_->head);
  const LogPosition position = store_.AppendToLog(revision(), log_);
  FS_RETURN_IF_ERROR(store_.End());
  for (const auto& change : index_changes_) change(state.index);
  state.index->Publish(*next_);
  state.snapshot = std::move(next_);
  state.position = position;
  return absl::OkStatus();
}

}  // namespace facespace
