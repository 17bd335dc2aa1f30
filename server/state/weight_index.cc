#include "server/state/weight_index.h"

#include <utility>

namespace facespace {

WeightIndex::WeightIndex(std::shared_ptr<const Model> model)
    : model_(std::move(model)), empty_(GalleryWriter(model_).Publish()) {}

GalleryWriter& WeightIndex::Change(GalleryId gallery) {
  changed_.insert(gallery);
  return writers_.try_emplace(gallery, model_).first->second;
}

void WeightIndex::Add(GalleryId gallery, SubjectId subject, FaceId face,
                      std::span<const float> weights) {
  Change(gallery).Add(subject, face, weights);
}

void WeightIndex::Remove(GalleryId gallery, SubjectId subject, FaceId face) {
  Change(gallery).Remove(subject, face);
}

void WeightIndex::Clear(GalleryId gallery) {
  changed_.insert(gallery);
  writers_.erase(gallery);
}

void WeightIndex::Prepare() {
  for (auto& [gallery, writer] : writers_) writer.Publish();
}

void WeightIndex::Publish(Snapshot& snapshot) {
  if (snapshot.empty_gallery != empty_) {
    snapshot.model = model_;
    snapshot.empty_gallery = empty_;
    snapshot.galleries.ForEach(0, [&](GalleryId gallery, const GalleryEntry&) {
      changed_.insert(gallery);
      return true;
    });
  }
  for (const GalleryId gallery : std::exchange(changed_, {})) {
    if (snapshot.galleries.Find(gallery) == nullptr) {
      writers_.erase(gallery);
      continue;
    }
    const auto writer = writers_.find(gallery);
    snapshot.galleries.Edit(gallery).index =
        writer != writers_.end() ? writer->second.Publish() : empty_;
  }
}

}  // namespace facespace
