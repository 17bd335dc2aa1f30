// Face coordinates: the origin is the centre of the face box, whose side is 1. A face's frame is
// the transform from these coordinates to the image's.

#ifndef FACESPACE_CORE_LOCATE_FACE_FRAME_H_
#define FACESPACE_CORE_LOCATE_FACE_FRAME_H_

#include "core/locate/crop.h"
#include "core/locate/similarity_transform.h"

namespace facespace {

// The mean of LFW's landmarks, made symmetric. The box is the usual one of face detectors: from
// the brows to the chin, and 2.5 times as wide as the eyes are apart.
inline constexpr Landmarks kMeanLandmarks{{{-0.279F, -0.202F},
                                           {-0.121F, -0.198F},
                                           {0.121F, -0.198F},
                                           {0.279F, -0.202F},
                                           {0, 0.106F},
                                           {-0.177F, 0.224F},
                                           {0.177F, 0.224F}}};

// Returns the frame that maps kMeanLandmarks to `landmarks` with the least squared error.
inline SimilarityTransform FitFaceFrame(const Landmarks& landmarks) {
  return SimilarityTransform::Fit(kMeanLandmarks, landmarks);
}

// Mirrors about x = 0, and swaps the left and right indices.
inline Landmarks MirrorLandmarks(const Landmarks& landmarks) {
  constexpr int kOpposite[] = {3, 2, 1, 0, 4, 6, 5};
  Landmarks mirrored;
  for (size_t i = 0; i < mirrored.size(); ++i) {
    mirrored[i] = {-landmarks[kOpposite[i]].x, landmarks[kOpposite[i]].y};
  }
  return mirrored;
}

// Returns the axis-aligned square with the frame's size and centre. It may extend beyond the image.
inline Box GetBoundingBox(const SimilarityTransform& frame) {
  const float side = frame.scale();
  const auto round_to_int = [](float value) { return static_cast<int>(std::lround(value)); };
  return {round_to_int(frame.shift.real() - side / 2), round_to_int(frame.shift.imag() - side / 2),
          round_to_int(side), round_to_int(side)};
}

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_FACE_FRAME_H_
