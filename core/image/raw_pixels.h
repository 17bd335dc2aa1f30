// Reads uncompressed pixels. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_RAW_PIXELS_H_
#define FACESPACE_CORE_IMAGE_RAW_PIXELS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/image/codec.h"
#include "core/image/pixel_format.h"

namespace facespace {

// Both fail as CheckImageSize does, or with INVALID_REQUEST if `data` has the wrong length.

// Gives the same result as decoding a PNG file of these interleaved pixels at its full size.
absl::StatusOr<DecodedImage> ReadInterleavedPixels(Size size, PixelFormat format,
                                                   std::string_view data);

// `data` holds full-range Y, Cb and Cr planes. The last two have half of `size`, rounded up.
absl::StatusOr<DecodedImage> ReadYuv420Pixels(Size size, std::string_view data);

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_RAW_PIXELS_H_
