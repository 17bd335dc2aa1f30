#include "server/state/activation.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "core/base/parallel.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kFacesPerStep = 256;
constexpr int kMaxCatchUpRounds = 8;
constexpr int kStaleWeightsPerCommit = 10'000;

struct ReprojectedFace {
  GalleryId gallery = 0;
  SubjectId subject = 0;
  FaceId id = 0;
  std::string crop{};  // Stays empty if the face was deleted before it was read.
  std::vector<float> weights{};
};

// The faces of `snapshot` that `other` does not have under the same subject, in id order.
std::vector<ReprojectedFace> ListFacesNotIn(const Snapshot& snapshot, const Snapshot& other) {
  std::vector<ReprojectedFace> faces;
  snapshot.galleries.ForEach(0, [&](GalleryId gallery, const GalleryEntry& entry) {
    entry.subjects.ForEach(0, [&](SubjectId subject, const SubjectEntry& subject_entry) {
      for (const FaceEntry& face : subject_entry.faces) {
        if (other.FindFace(gallery, subject, face.id) == nullptr) {
          faces.push_back({gallery, subject, face.id});
        }
      }
      return true;
    });
    return true;
  });
  std::ranges::sort(faces, {}, &ReprojectedFace::id);
  return faces;
}

// Builds the new model's index and stored weights, advancing from one snapshot to the next.
class ModelStager {
 public:
  ModelStager(int64_t model_record_id, const std::shared_ptr<const Model>& model)
      : model_record_id_(model_record_id), index_(std::make_shared<WeightIndex>(model)) {}

  const std::shared_ptr<WeightIndex>& index() const { return index_; }

  // Removes the faces that `target` lacks, and returns those that it adds. The caller must pass
  // them to ReadCrops, Project and StoreWeights.
  absl::StatusOr<std::vector<ReprojectedFace>> AdvanceTo(const Snapshot& target) {
    FS_RETURN_IF_ERROR(CheckPortable(target, *index_->model()));
    for (const ReprojectedFace& face : ListFacesNotIn(staged_snapshot_, target)) {
      if (faces_without_crop_.erase(face.id) == 0)
        index_->Remove(face.gallery, face.subject, face.id);
    }
    std::vector<ReprojectedFace> added = ListFacesNotIn(target, staged_snapshot_);
    staged_snapshot_ = target;
    return added;
  }

  void ReadCrops(Connection& store, std::span<ReprojectedFace> faces) const {
    for (ReprojectedFace& face : faces) {
      if (auto record = store.ReadFace(face.id, model_record_id_))
        face.crop.swap(*record->mutable_crop());
    }
  }

  absl::Status Project(std::span<ReprojectedFace> faces) {
    std::vector<absl::Status> statuses(faces.size());
    ParallelFor(faces.size(), [&](size_t i) {
      if (faces[i].crop.empty()) return;
      const absl::StatusOr<Crop> crop = ParseCrop(std::exchange(faces[i].crop, {}));
      statuses[i] = crop.status();
      if (crop.ok()) faces[i].weights = index_->model()->Project(*crop).weights;
    });
    for (size_t i = 0; i < faces.size(); ++i) {
      const ReprojectedFace& face = faces[i];
      FS_RETURN_IF_ERROR(Annotate(statuses[i], Cat("the stored crop of face ", face.id)));
      if (face.weights.empty()) {
        faces_without_crop_.insert(face.id);
      } else {
        index_->Add(face.gallery, face.subject, face.id, face.weights);
      }
    }
    return absl::OkStatus();
  }

  absl::Status StoreWeights(Transaction& transaction,
                            std::span<const ReprojectedFace> faces) const {
    if (transaction.snapshot().models.Find(model_record_id_) == nullptr) {
      return Error(v1::MODEL_NOT_FOUND, "the model was deleted while it was being activated");
    }
    for (const ReprojectedFace& face : faces) {
      // A face that was erased concurrently must leave no weights.
      if (transaction.snapshot().FindFace(face.gallery, face.subject, face.id) != nullptr) {
        transaction.store().PutWeights(model_record_id_, face.id, face.weights);
        transaction.RecordChange();
      }
    }
    return absl::OkStatus();
  }

  // Whether the index lacks a face of the last AdvanceTo target.
  bool has_missing_faces() const { return !faces_without_crop_.empty(); }

 private:
  int64_t model_record_id_;
  std::shared_ptr<WeightIndex> index_;
  Snapshot staged_snapshot_;
  absl::flat_hash_set<FaceId> faces_without_crop_;
};

absl::Status StageAndSwap(State& state, int64_t model_record_id, ModelStager& stager,
                          const ActivationHooks& hooks) {
  size_t done = 0;
  for (int round = 0; round < kMaxCatchUpRounds; ++round) {
    FS_ASSIGN_OR_RETURN(const std::vector<ReprojectedFace> added,
                        stager.AdvanceTo(*state.snapshot()));
    for (size_t first = 0; first < added.size(); first += kFacesPerStep) {
      FS_RETURN_IF_ERROR(hooks.progress(done));
      const size_t count = std::min(kFacesPerStep, added.size() - first);
      std::vector<ReprojectedFace> step(&added[first], &added[first] + count);
      FS_RETURN_IF_ERROR(
          state.store().Read([&](Connection& store) { stager.ReadCrops(store, step); }));
      FS_RETURN_IF_ERROR(stager.Project(step));
      FS_RETURN_IF_ERROR(state.Run(
          [&](Transaction& transaction) { return stager.StoreWeights(transaction, step); }));
      done += count;
    }
    if (added.size() < kFacesPerStep) break;
  }
  stager.index()->Prepare();

  // The remaining faces are projected inside the swap transaction, which blocks other writes.
  return state.Run([&](Transaction& transaction) -> absl::Status {
    FS_ASSIGN_OR_RETURN(std::vector<ReprojectedFace> added,
                        stager.AdvanceTo(transaction.snapshot()));
    stager.ReadCrops(transaction.store(), added);
    FS_RETURN_IF_ERROR(transaction.store().status());
    FS_RETURN_IF_ERROR(stager.Project(added));
    if (stager.has_missing_faces())
      return Error(v1::STORAGE_FAILED, "the store has lost a face's crop");
    FS_RETURN_IF_ERROR(stager.StoreWeights(transaction, added));
    // A lost connection releases the staging lock, and another replica may then have deleted the
    // weights.
    Connection& store = transaction.store();
    if (store.shared() && std::cmp_not_equal(store.CountWeights(model_record_id),
                                             transaction.snapshot().FaceCount())) {
      FS_RETURN_IF_ERROR(store.status());
      return Error(v1::SERVER_UNAVAILABLE, "the model change was interrupted; try again");
    }
    transaction.Activate(model_record_id, stager.index());
    hooks.on_swap(transaction);
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status CheckPortable(const Snapshot& snapshot, const Model& model) {
  constexpr size_t kMaxListedGalleries = 5;
  if (model.input_kind() != snapshot.model->input_kind() && snapshot.FaceCount() > 0) {
    const bool photos = model.input_kind() == InputKind::kPhoto;
    return Error(v1::FACES_NOT_PORTABLE, "the new model takes ",
                 photos ? "photos" : "aligned images", ", but all ", snapshot.FaceCount(),
                 " faces were enrolled from ", photos ? "aligned images" : "photos",
                 "; train it with --input ", photos ? "aligned" : "photo");
  }
  std::vector<std::string> descriptions;
  snapshot.galleries.ForEach(0, [&](GalleryId, const GalleryEntry& gallery) {
    if (gallery.cropless_count == 0) return true;
    gallery.subjects.ForEach(0, [&](SubjectId, const SubjectEntry& subject) {
      const auto face = std::ranges::find(subject.faces, false, &FaceEntry::has_crop);
      if (face == subject.faces.end()) return true;
      descriptions.push_back(Cat(gallery.cropless_count, " in gallery \"", gallery.name,
                                 "\", such as face ", face->id, " of \"", subject.name, "\""));
      return false;
    });
    return descriptions.size() < kMaxListedGalleries;
  });
  if (descriptions.empty()) return absl::OkStatus();
  return Error(v1::FACES_NOT_PORTABLE,
               "faces that are kept as weights only cannot be carried over "
               "to another model: ",
               absl::StrJoin(descriptions, "; "));
}

absl::Status ChangeModel(State& state, int64_t model_record_id,
                         const std::shared_ptr<const Model>& model, const ActivationHooks& hooks) {
  FS_RETURN_IF_ERROR(state.Run([](Transaction& transaction) {
    if (transaction.store().ClaimStaging()) return absl::OkStatus();
    return Error(v1::IN_USE, "another replica has a model change under way");
  }));
  ModelStager stager(model_record_id, model);
  const absl::Status status = StageAndSwap(state, model_record_id, stager, hooks);
  // If this fails, the next start deletes them.
  DeleteStaleWeights(state).IgnoreError();
  return status;
}

absl::Status DeleteStaleWeights(State& state) {
  for (bool more = true; more;) {
    FS_RETURN_IF_ERROR(state.Run([&](Transaction& transaction) {
      Connection& store = transaction.store();
      more = store.ClaimStaging() &&
             store.DeleteOtherWeights(transaction.snapshot().head.active_model(),
                                      kStaleWeightsPerCommit);
      if (!more) store.ReleaseStaging();
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

}  // namespace facespace
