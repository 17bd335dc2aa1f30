// Detection of a face that does not belong to the subject under which it is enrolled.

#ifndef FACESPACE_CORE_GALLERY_OUTLIER_H_
#define FACESPACE_CORE_GALLERY_OUTLIER_H_

#include <span>
#include <vector>

#include "core/gallery/gallery.h"
#include "core/gallery/neighbor.h"

namespace facespace {

// The newest faces of one subject. Valid while the gallery is.
class SubjectSample {
 public:
  SubjectSample(const Gallery& gallery, SubjectId subject, FaceId excluded_face = 0);

  bool empty() const { return faces_.empty(); }

  // Returns the mean cohort-normalised similarity of `face` to the sample, which is not empty.
  double MeasureMeanSimilarity(const FaceView& face) const;

  // Whether that similarity is too low for a face of this subject, given how similar the sample's
  // faces are to each other. False for an empty sample.
  bool IsOutlier(const FaceView& face) const;

 private:
  double MeasureSimilarity(const FaceView& first, const FaceView& second) const;
  double MeasureMedianPairSimilarity() const;

  const Calibration& calibration_;
  std::vector<FaceView> faces_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_OUTLIER_H_
