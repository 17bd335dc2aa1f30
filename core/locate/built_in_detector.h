// The built-in face detector, which combines two cascades. The upright one is the more precise on
// ordinary faces, and the stock model is calibrated on its landmarks. The robust one adds masked
// faces and faces at any rotation, and rejects drawings.

#ifndef FACESPACE_CORE_LOCATE_BUILT_IN_DETECTOR_H_
#define FACESPACE_CORE_LOCATE_BUILT_IN_DETECTOR_H_

#include <utility>
#include <vector>

#include "core/locate/cascade_detector.h"
#include "core/locate/face_detector.h"

namespace facespace {

class BuiltInDetector final : public FaceDetector {
 public:
  BuiltInDetector(CascadeDetector upright, CascadeDetector robust)
      : upright_(std::move(upright)), robust_(std::move(robust)) {}

  // Has the embedded weights.
  static const BuiltInDetector& Get();

  const CascadeDetector& upright() const { return upright_; }
  const CascadeDetector& robust() const { return robust_; }

  absl::StatusOr<std::vector<Detection>> Detect(
      const Pyramid& photo, const SearchRange& range,
      const CancellationToken& cancellation) const override;
  Detection FitFace(const Pyramid& photo, const SimilarityTransform& frame) const override;
  Detection RefineLandmarks(const Pyramid& photo, const SimilarityTransform& frame) const override;
  float ComputeConfidence(float log_odds) const override;

 private:
  // Takes a face of the robust cascade, and offsets its log odds so that 0 is the threshold again.
  Detection Rescore(const Pyramid& photo, Detection face) const;
  bool IsDrawing(const Pyramid& photo, const Detection& face) const;

  CascadeDetector upright_;
  CascadeDetector robust_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_BUILT_IN_DETECTOR_H_
