// The weights of every gallery under one model.

#ifndef FACESPACE_SERVER_STATE_WEIGHT_INDEX_H_
#define FACESPACE_SERVER_STATE_WEIGHT_INDEX_H_

#include <map>
#include <memory>
#include <set>
#include <span>

#include "server/state/snapshot.h"

namespace facespace {

// Not thread-safe.
class WeightIndex {
 public:
  explicit WeightIndex(std::shared_ptr<const Model> model);

  const std::shared_ptr<const Model>& model() const { return model_; }

  void Add(GalleryId gallery, SubjectId subject, FaceId face, std::span<const float> weights);
  void Remove(GalleryId gallery, SubjectId subject, FaceId face);
  void Clear(GalleryId gallery);

  // Performs the work of the next Publish in advance.
  void Prepare();

  // Sets the model and the current galleries in `snapshot`. Unless the model is new to it,
  // `snapshot` must descend from the one last published to.
  void Publish(Snapshot& snapshot);

 private:
  GalleryWriter& Change(GalleryId gallery);

  std::shared_ptr<const Model> model_;
  std::shared_ptr<const Gallery> empty_;
  std::map<GalleryId, GalleryWriter> writers_;
  std::set<GalleryId> changed_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_WEIGHT_INDEX_H_
