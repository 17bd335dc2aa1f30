#include "server/app/new_face.h"

#include <span>

#include "server/app/idempotency.h"

namespace facespace {
namespace {

template <typename T>
int64_t ComputeVectorDigest(const std::vector<T>& values) {
  return ComputeDigest({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

}  // namespace

NewFace::NewFace(std::shared_ptr<const Model> model, const ProbeFace& probe)
    : model_(std::move(model)) {
  const std::vector<float>& weights = probe.projection.weights;
  record_.mutable_weights()->Assign(weights.begin(), weights.end());
  record_.set_digest(probe.face ? ComputeVectorDigest(probe.face->crop.image.pixels)
                                : ComputeVectorDigest(weights));
  if (probe.face) crop_ = SerializeCrop(probe.face->crop);
}

absl::Status NewFace::FollowModel(const Snapshot& snapshot) {
  if (snapshot.model->id() == model_->id()) return absl::OkStatus();
  if (crop_.empty() || snapshot.model->input_kind() != model_->input_kind()) {
    return Error(v1::MODEL_MISMATCH, "the model changed during the call, to ",
                 snapshot.model->id());
  }
  FS_ASSIGN_OR_RETURN(const Crop crop, ParseCrop(crop_));
  model_ = snapshot.model;
  const std::vector<float> weights = model_->Project(crop).weights;
  record_.mutable_weights()->Assign(weights.begin(), weights.end());
  return absl::OkStatus();
}

FaceId NewFace::AddTo(Transaction& transaction, GalleryId gallery, SubjectId subject) {
  const bool keep = !crop_.empty() && !transaction.snapshot().galleries.Find(gallery)->weights_only;
  record_.set_gallery(gallery);
  record_.set_subject(subject);
  record_.set_has_crop(keep);
  record_.mutable_crop()->assign(keep ? std::string_view(crop_) : "");
  return transaction.Add(record_);
}

}  // namespace facespace
