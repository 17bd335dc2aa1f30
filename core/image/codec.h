// Decodes image files to grey pixels and their chroma, and encodes PNG. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_CODEC_H_
#define FACESPACE_CORE_IMAGE_CODEC_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"
#include "core/image/grey_image.h"

namespace facespace {

// Decodes the contents of an image file and applies its orientation. Fails with IMAGE_EMPTY,
// IMAGE_FORMAT_UNSUPPORTED, IMAGE_DAMAGED, IMAGE_TOO_LARGE, OVERLOADED if memory runs out, or the
// error of `cancellation`.
absl::StatusOr<GreyImage> DecodeImage(std::string_view file,
                                      const CancellationToken& cancellation = {});

struct DecodedImage {
  GreyImage image;
  Size full_size;      // After orientation. Larger than `image` if that was downscaled.
  std::string note{};  // PngOptions::note, if EncodePng wrote the file.
  Chroma chroma{};     // Empty if the file's format is grey.
};

// As DecodeImage, but keeps the chroma, and may downscale by 2, 4 or 8 while decoding, provided
// that the shorter side keeps at least `min_side_px` pixels. A `min_side_px` of 0 requests the full
// size.
absl::StatusOr<DecodedImage> DecodeReduced(std::string_view file, int min_side_px,
                                           const CancellationToken& cancellation = {});

// Returns the size in the file's header, before orientation, without decoding pixels. Fails as
// DecodeImage does, but does not detect corruption after the header.
absl::StatusOr<Size> PeekImageSize(std::string_view file);

// Returns an upper bound on the peak memory of DecodeReduced(file, min_side_px) and of locating the
// faces, from the header alone. It covers the second decoding, at up to the full size, that
// FindFaces makes for small faces. It excludes `file` and the crop of each face found. Fails
// as PeekImageSize does.
absl::StatusOr<size_t> EstimateDecodeBytes(std::string_view file, int min_side_px);

struct PngOptions {
  bool compress = true;
  std::string note{};  // ASCII, stored in a tEXt chunk.
};

// `image` must not be empty.
std::string EncodePng(const GreyImage& image, const PngOptions& options = {});

// Fails with IMAGE_EMPTY or IMAGE_TOO_LARGE.
absl::Status CheckImageSize(int64_t width, int64_t height);

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_CODEC_H_
