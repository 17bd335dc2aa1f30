// A probe prepared for insertion into a gallery.

#ifndef FACESPACE_SERVER_APP_NEW_FACE_H_
#define FACESPACE_SERVER_APP_NEW_FACE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/archive/archive.h"
#include "server/app/probe.h"

namespace facespace {

// Constructed before the write, so that the writer's thread does no image processing.
class NewFace {
 public:
  NewFace(std::shared_ptr<const Model> model, const ProbeFace& probe);

  // Equal for images of equal luma, and for equal weights.
  int64_t digest() const { return record_.digest(); }

  std::span<const float> weights() const { return WeightsOf(record_); }

  // What AddTo stores as the face's origin. An empty one is not stored.
  const v1::OriginRecord& origin() const { return record_.origin(); }
  void SetOrigin(std::string_view source, const v1::Box& box) {
    if (!source.empty()) record_.mutable_origin()->mutable_source()->assign(source);
    if (box.width() > 0) *record_.mutable_origin()->mutable_box() = box;
  }

  // The memory that this object holds at most, including the copy of the crop that AddTo makes.
  size_t EstimateMemoryBytes() const {
    return sizeof(*this) + 2 * crop_.size() + record_.weights_size() * sizeof(float);
  }

  // If the model has changed since the probe was projected, projects it again or fails with
  // MODEL_MISMATCH.
  absl::Status FollowModel(const Snapshot& snapshot);

  // Call FollowModel first. This object must outlive the transaction.
  FaceId AddTo(Transaction& transaction, GalleryId gallery, SubjectId subject);

 private:
  std::shared_ptr<const Model> model_;
  std::string crop_;  // Empty when the caller sent weights.
  v1::FaceRecord record_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_NEW_FACE_H_
