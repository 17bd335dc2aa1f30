// The Exif orientation tag. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_ORIENTATION_H_
#define FACESPACE_CORE_IMAGE_ORIENTATION_H_

#include <string_view>

#include "absl/status/status.h"
#include "core/image/raster.h"

namespace facespace {

// Returns the orientation in an Exif block, with or without its "Exif" prefix, or 1 if it has none.
int ParseExifOrientation(std::string_view exif);

// Rotates and mirrors `raster` as `orientation` specifies. Values outside [2, 8] leave it
// unchanged. Fails only with the error of `cancellation`.
absl::Status ApplyOrientation(int orientation, const CancellationToken& cancellation,
                              Raster& raster);

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_ORIENTATION_H_
