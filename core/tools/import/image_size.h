// Infers an image's width and height from its flattened pixels.

#ifndef FACESPACE_CORE_TOOLS_IMPORT_IMAGE_SIZE_H_
#define FACESPACE_CORE_TOOLS_IMPORT_IMAGE_SIZE_H_

#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "core/image/grey_image.h"

namespace facespace {

// Returns `given` if its area matches. If it is unset, returns the size whose adjacent rows differ
// clearly least. Otherwise returns INVALID_REQUEST with the candidate sizes.
absl::StatusOr<Size> ChooseImageSize(std::span<const float> pixels, std::optional<Size> given);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_IMPORT_IMAGE_SIZE_H_
