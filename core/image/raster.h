// Grey or colour pixels, for the codecs and for drawing annotations. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_RASTER_H_
#define FACESPACE_CORE_IMAGE_RASTER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/image/codec.h"

namespace facespace {

struct Raster {
  Size size;
  int channels = 1;               // 1 for grey or 3 for RGB.
  std::vector<uint8_t> pixels{};  // Row-major and interleaved, with no padding.
  Size full_size;                 // Larger than `size` if the image was downscaled.
  std::string note{};             // PngOptions::note.
  Chroma chroma{};                // See DecodeOptions::keep_chroma.
};

struct DecodeOptions {
  bool grey = true;          // Selects grey or RGB output.
  bool keep_chroma = false;  // With `grey`: also returns the chroma, if the file has any.
  int min_side_px = 0;       // As for DecodeReduced.
  CancellationToken cancellation{};
};

// Decodes `file`, composites it over white and applies its orientation. Fails as DecodeImage does.
absl::StatusOr<Raster> DecodeRaster(std::string_view file, const DecodeOptions& options);

// `raster` must be grey.
DecodedImage ToDecodedImage(Raster raster);

// Encodes grey or RGB `pixels` as a PNG file.
std::string EncodeRaster(Size size, int channels, const uint8_t* pixels, const PngOptions& options);

// The retryable error for an allocation that failed while an image was processed.
absl::Status MakeOutOfMemoryError();

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_RASTER_H_
