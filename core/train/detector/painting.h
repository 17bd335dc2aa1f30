// Paints face masks and draws cartoon faces, for training the robust cascade. Thread-safe.

#ifndef FACESPACE_CORE_TRAIN_DETECTOR_PAINTING_H_
#define FACESPACE_CORE_TRAIN_DETECTOR_PAINTING_H_

#include "core/locate/similarity_transform.h"
#include "core/train/synthetic/rng.h"

namespace facespace {

// Covers the nose and mouth of the face at `frame` with a mask of random shape and material. Some
// masks take their pattern from `texture`.
void PaintFaceMask(const SimilarityTransform& frame, const GreyImage& texture, Rng& rng,
                   GreyImage& photo);

// Draws a smiley or a similar face of flat shapes, whose eyes and mouth fit `frame`.
void DrawCartoonFace(const SimilarityTransform& frame, Rng& rng, GreyImage& image);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DETECTOR_PAINTING_H_
