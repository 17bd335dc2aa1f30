// Defects of a face image that the photographer can correct. Thread-safe.

#ifndef FACESPACE_CORE_LOCATE_QUALITY_H_
#define FACESPACE_CORE_LOCATE_QUALITY_H_

#include <vector>

#include "core/locate/find_faces.h"

namespace facespace {

enum class QualityIssue { kTooSmall, kBlurred, kDark, kTurnedAway, kCutOff };

// Returns no issue for a good face. `image_size` is that of the image in which it was found.
std::vector<QualityIssue> AssessQuality(const FoundFace& face, Size image_size);

// Returns the ratio of fine to coarse curvature in the inner face, which is independent of
// contrast: 0.2 to 0.35 for a sharp face, and approaching 1/9 with increasing blur.
float MeasureSharpness(const Crop& crop);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_QUALITY_H_
