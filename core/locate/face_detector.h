// The interface between FindFaces and a face detector.

#ifndef FACESPACE_CORE_LOCATE_FACE_DETECTOR_H_
#define FACESPACE_CORE_LOCATE_FACE_DETECTOR_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"
#include "core/locate/find_faces.h"
#include "core/locate/pyramid.h"
#include "core/locate/similarity_transform.h"

namespace facespace {

// A face candidate, in the coordinates of Pyramid::photo().
struct Detection {
  float log_odds = 0;  // Positive if the detector accepts the candidate as a face.
  Landmarks landmarks;
  SimilarityTransform frame;  // FitFaceFrame(landmarks).
};

struct SearchRange {
  Box region;  // Where a face's centre may lie.
  float min_face_px;
};

// FindFaces handles decoding, hints and cropping, so an implementation only locates faces in
// pixels. Implementations must be thread-safe.
class FaceDetector {
 public:
  virtual ~FaceDetector() = default;

  // Returns the faces in `range` by descending log odds, without duplicates. Polls `cancellation`,
  // and returns its error unchanged.
  virtual absl::StatusOr<std::vector<Detection>> Detect(
      const Pyramid& photo, const SearchRange& range,
      const CancellationToken& cancellation) const = 0;

  // Returns the best face near a rough `frame`, even if its log odds are negative.
  virtual Detection FitFace(const Pyramid& photo, const SimilarityTransform& frame) const = 0;

  // As FitFace, for a `frame` that already fits the face closely.
  virtual Detection RefineLandmarks(const Pyramid& photo,
                                    const SimilarityTransform& frame) const = 0;

  // Converts a detection's log odds to FoundFace::confidence.
  virtual float ComputeConfidence(float log_odds) const = 0;
};

// FindFaces with `detector` in place of the built-in one.
absl::StatusOr<FoundFaces> FindFaces(InputKind kind, ImageInput input,
                                     const FaceDetector& detector);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_FACE_DETECTOR_H_
