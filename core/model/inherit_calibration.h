// Calibration of a model that was derived from another.

#ifndef FACESPACE_CORE_MODEL_INHERIT_CALIBRATION_H_
#define FACESPACE_CORE_MODEL_INHERIT_CALIBRATION_H_

#include <optional>

#include "core/model/model_file.h"

namespace facespace {

// Returns the calibration of `base`, with its cohort and quality model transformed into the weight
// space of `derived`. Returns nothing unless `derived` computes R * (w - s) from the weights w of
// the single channel of `base`, for some matrix R and vector s. Both must have passed CheckSpec.
std::optional<v1::MatchCalibration> InheritCalibration(const Spec& base,
                                                       const Spec::AffineMap& derived);

// Returns the stock model as its format 1 file has it, without a cohort or a quality model.
Spec ReadStockSpec();

// Returns a spec with only the stock model's face space and face test, which suit any photo model.
Spec ReadStockFaceTest();

// Gives `spec` the stock model's cohort and quality model if it is the stock model or was adapted
// from it. This is the migration from format 1, which has neither. `spec` must have passed
// CheckSpec.
void InheritStockCalibration(Spec& spec);

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_INHERIT_CALIBRATION_H_
