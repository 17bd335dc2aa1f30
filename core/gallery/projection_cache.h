// Saves projecting a face whose picture has hardly changed since an earlier frame.

#ifndef FACESPACE_CORE_GALLERY_PROJECTION_CACHE_H_
#define FACESPACE_CORE_GALLERY_PROJECTION_CACHE_H_

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/locate/find_faces.h"
#include "core/model/model.h"

namespace facespace {

// A unit vector of the brightness gradients of the inner face, on a grid of 4x4 pixels. Its dot
// product with another says whether two crops are nearly the same picture. Empty for a crop that is
// not from a photo.
std::vector<float> ComputePictureSignature(const Crop& crop);

// A face reuses a projection only if its crop is nearly the picture that was projected. Position
// alone never suffices, so another person's face is projected in its first frame, and a gradual
// change adds up until it is.
//
// One instance per stream. Not thread-safe.
class ProjectionCache {
 public:
  // Among the photos of different people in ORL, Yale and LFW, the highest is 0.78.
  static constexpr float kMinSignatureSimilarity = 0.95F;

  // How long a projection lasts. A face without a name gets more chances of a match.
  static constexpr double kNamedLifetimeSeconds = 1;
  static constexpr double kUnnamedLifetimeSeconds = 0.25;

  using ProjectFunction = std::function<std::vector<Projection>(std::span<const Crop* const>)>;

  // Takes the next frame, and returns a projection for each of `faces`. Calls `project` at most
  // once, with the crops that need it.
  std::vector<Projection> ProjectFrame(std::span<const FoundFace* const> faces, double time_seconds,
                                       const ProjectFunction& project);

  // Records that the last frame's face at `index` has a name.
  void MarkNamed(size_t index) { entries_[index].is_named = true; }

  // Required when the model changes.
  void Clear() { entries_.clear(); }

 private:
  struct Entry {
    Box box;                       // In the last frame.
    std::vector<float> signature;  // This and the next two are of the crop that was projected.
    Projection projection;
    double time_seconds = 0;
    bool is_named = false;

    bool CanStandFor(const Entry& face) const;
  };

  std::vector<Entry> entries_;  // One for each face of the last frame.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_PROJECTION_CACHE_H_
