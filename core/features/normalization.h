// Photometric normalisation of a region's pixels.

#ifndef FACESPACE_CORE_FEATURES_NORMALIZATION_H_
#define FACESPACE_CORE_FEATURES_NORMALIZATION_H_

namespace facespace {

// A constant region becomes zeros under kZscore and kLighting. The numeric values are those of
// Description.Pixels.Normalization in the model file.
enum class Normalization {
  kNone,      // Grey levels from 0 to 255.
  kZscore,    // Zero mean and unit variance.
  kUnit,      // Unit length.
  kEqualize,  // Histogram equalisation, from 0 to 255.
  kLighting,  // Local contrast, with zero mean and unit variance.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_NORMALIZATION_H_
