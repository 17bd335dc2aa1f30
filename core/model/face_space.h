// An orthonormal eigenspace of pixels, and its visualisation.

#ifndef FACESPACE_CORE_MODEL_FACE_SPACE_H_
#define FACESPACE_CORE_MODEL_FACE_SPACE_H_

#include <span>
#include <string>
#include <vector>

#include "core/features/normalization.h"
#include "core/image/grey_image.h"

namespace facespace {

struct FaceSpace {
  int components() const { return static_cast<int>(eigenvalues.size()); }
  std::span<const float> eigenface(int index) const {
    return std::span(basis).subspan(index * mean.size(), mean.size());
  }

  // Contrast-stretched to [0, 255], except for the mean under Normalization::kNone.
  GreyImage MeanImage() const;
  GreyImage EigenfaceImage(int index) const;

  std::string name;      // Such as "face", "eyes" or "view 2".
  bool feature = false;  // Covers part of the face, and is never chosen as the nearest space.
  Size size;
  Normalization normalization = Normalization::kNone;
  bool mask = false;  // Pixels outside the inscribed ellipse are zero.
  std::vector<float> mean;
  std::vector<float> basis;        // Row-major, one eigenface per row.
  std::vector<float> eigenvalues;  // The variance along each eigenface, largest first.
  float total_variance = 0;        // Of the training images, summed over all dimensions.
  float residual_variance = 0;     // Per dimension orthogonal to the space. Positive.
  float prior = 1;                 // The mixture weight of this space.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_FACE_SPACE_H_
