// The comparison of a probe with one subject, as a decision needs it. All functions are pure.

#ifndef FACESPACE_CORE_GALLERY_NEIGHBOR_H_
#define FACESPACE_CORE_GALLERY_NEIGHBOR_H_

#include <cstddef>
#include <span>

#include "core/model/calibration.h"
#include "core/search/index.h"

namespace facespace {

// A weight vector with its Calibration::ComputeCohortBias. Does not own the weights.
struct FaceView {
  std::span<const float> weights;
  float cohort_bias = 0;
};

FaceView ViewProbe(const Calibration& calibration, std::span<const float> weights);

// Computes the bias on first use and caches it in `index`.
FaceView ViewEnrolledFace(const Calibration& calibration, const Index& index, const FaceRow& face);

// The corrected similarity is ComputeSimilarity(distance) + GetCorrection().
struct Neighbor {
  double GetCorrection() const { return pooling_gain - cohort_bias - quality_penalty; }

  float distance = 0;  // To the subject's nearest face.
  size_t face_count = 1;
  double pooling_gain = 0;
  double cohort_bias = 0;
  double quality_penalty = 0;
};

// Under the cosine metric, the mean of up to this many of a subject's faces enters the similarity.
inline constexpr size_t kMaxPooledFaces = 6;

inline bool PoolsFaces(const Matching& matching) {
  return matching.metric == Metric::kCosine && matching.reduction == Reduction::kNearestFace;
}

// Returns the distance from `probe` to a subject whose only face is `face`.
float MeasurePair(const Matching& matching, std::span<const float> face,
                  std::span<const float> probe);

// `faces` is not empty, and its first element is the nearest, at `distance`.
Neighbor MeasureNeighbor(const Calibration& calibration, const FaceView& probe,
                         std::span<const FaceView> faces, float distance);

// Pools the face of `hit` with the newest other faces of its subject in `index`.
Neighbor MeasureNeighbor(const Calibration& calibration, const FaceView& probe, const Index& index,
                         const Hit& hit);

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_NEIGHBOR_H_
