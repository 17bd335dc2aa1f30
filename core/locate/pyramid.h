// An image pyramid with a factor of 2 between levels, so that a warp costs the same at any scale.

#ifndef FACESPACE_CORE_LOCATE_PYRAMID_H_
#define FACESPACE_CORE_LOCATE_PYRAMID_H_

#include <vector>

#include "core/image/grey_image.h"
#include "core/locate/similarity_transform.h"

namespace facespace {

class Pyramid {
 public:
  explicit Pyramid(GreyImage photo);

  const GreyImage& photo() const { return levels_.front(); }
  Size size() const { return {photo().width, photo().height}; }

  // Equivalent to Warp(photo(), to_photo, size).
  GreyImage Sample(SimilarityTransform to_photo, Size size) const;

 private:
  std::vector<GreyImage> levels_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_PYRAMID_H_
