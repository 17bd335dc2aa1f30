// Intensity is illumination times reflectance, so the logarithm separates them additively.

#ifndef FACESPACE_CORE_FEATURES_LOG_TABLE_H_
#define FACESPACE_CORE_FEATURES_LOG_TABLE_H_

#include <array>

namespace facespace {

using LogTable = std::array<float, 256>;

// log(level + `black_level`) for each grey level. The offset limits noise in dark pixels.
LogTable MakeLogTable(float black_level);

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_LOG_TABLE_H_
