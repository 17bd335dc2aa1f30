// The per-pixel kernels of CellMap.

#ifndef FACESPACE_CORE_FEATURES_BINS_H_
#define FACESPACE_CORE_FEATURES_BINS_H_

#include <vector>

#include "core/image/grey_image.h"

namespace facespace {

// Returns log(level + `black_level`) after a slight blur, with a replicated border of one pixel.
std::vector<float> ComputeSmoothedLogImage(const GreyImage& image, float black_level);

// A plane is padded to whole SIMD vectors, which avoids a scalar loop over the last pixels.
inline int GetPlaneLength(int width) { return (width + 15) / 16 * 16; }

// Adds the bins of one row of that image to `lower` with `lower_weight`, and to `upper` with its
// complement. Each holds one plane per bin. `row` points to the first pixel inside the border.
void AccumulateRowBins(const float* row, int width, float lower_weight, float* upper, float* lower);

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_BINS_H_
