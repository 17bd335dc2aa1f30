// An occlusion sensitivity map: which regions of two faces contribute to their similarity.

#ifndef FACESPACE_CORE_MODEL_AGREEMENT_H_
#define FACESPACE_CORE_MODEL_AGREEMENT_H_

#include "core/model/model.h"

namespace facespace {

inline constexpr Size kAgreementSize{7, 9};

// Returns a map of kAgreementSize that spans each crop; upscale it for an overlay. A cell is bright
// if blurring it lowers the cosine similarity, dark if that raises it, and 128 if it has no effect.
// The cell with the largest effect is white or black.
// It costs two projections for each pixel of the map.
GreyImage ComputeAgreementMap(const Model& model, const Crop& first, const Crop& second);

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_AGREEMENT_H_
