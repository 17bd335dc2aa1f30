// Assembles a Raster from a decoder's rows. Each row is converted and downscaled as it arrives, so
// a streaming decoder never holds the full-size colour image.

#ifndef FACESPACE_CORE_IMAGE_RASTER_BUILDER_H_
#define FACESPACE_CORE_IMAGE_RASTER_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/image/pixel_format.h"
#include "core/image/raster.h"

namespace facespace {

// The limit for a chroma plane. It holds a 12-megapixel photo at half the width and height.
inline constexpr size_t kMaxChromaSamples = size_t{3} << 20;

// What a decoder knows before it decodes any pixel.
struct ImageHeader {
  Size size;                 // Before orientation.
  size_t decoder_bytes = 0;  // An upper bound on the decoder's own buffers.
};

// `pixel_count` pixels of row `y`, at columns x, x + x_step, x + 2 * x_step and so on.
struct PixelRun {
  int x = 0;
  int y = 0;
  int pixel_count = 0;
  int x_step = 1;
};

// A decoder calls SetSize and AddDecoderBytes, returns if `header_only`, and otherwise calls Start
// and writes each pixel at most once, in any order. Unwritten pixels are white. Not thread-safe.
class RasterBuilder {
 public:
  // `options` must outlive the builder.
  RasterBuilder(const DecodeOptions& options, bool header_only)
      : options_(options), header_only_(header_only) {}

  const DecodeOptions& options() const { return options_; }
  bool header_only() const { return header_only_; }
  const ImageHeader& header() const { return header_; }

  // Fails as CheckImageSize does.
  absl::Status SetSize(int64_t width, int64_t height);
  void AddDecoderBytes(size_t bytes) { header_.decoder_bytes += bytes; }

  // Allocates the output for full-size rows of `format`.
  void Start(PixelFormat format);

  // Allocates the output for a decoder that downscales to `scaled_size` itself.
  void StartScaled(PixelFormat format, Size scaled_size);

  // For a decoder that writes kGrey rows and fills in the chroma itself. Call it after StartScaled.
  // Returns neutral planes whose step is at least `min_step_px`.
  Chroma& StartChroma(int min_step_px);

  // These poll the cancellation token, and fail only with its error.
  absl::Status WriteRow(int y, const uint8_t* pixels);
  absl::Status WriteRun(const PixelRun& run, const uint8_t* pixels);

  // Replaces Start and WriteRow for a file that stores all its pixels in the output format.
  void CopyPixels(const uint8_t* pixels);

  // `orientation` is the value of the Exif tag. Values outside [2, 8] leave the image unchanged.
  void set_orientation(int orientation) { orientation_ = orientation; }
  void set_note(std::string note) { raster_.note = std::move(note); }

  absl::StatusOr<Raster> Finish() &&;

 private:
  void SetOutputSize(Size size);
  void ConvertRun(const uint8_t* pixels, int pixel_count, uint8_t* output) const;
  void SampleChroma(const PixelRun& run, const uint8_t* pixels);
  void AccumulateRun(const PixelRun& run);
  void AverageBlocks();

  const DecodeOptions& options_;
  bool header_only_;
  ImageHeader header_;
  PixelFormat format_ = PixelFormat::kGrey;
  int input_width_ = 0;
  int orientation_ = 1;
  Raster raster_;
  int scale_shift_ = 0;               // An output pixel averages a block of side 1 << scale_shift_.
  std::vector<uint16_t> block_sums_;  // Of 255 - level, so that unwritten pixels count as white.
  std::vector<uint8_t> converted_;    // One run in the output format, or its chroma.
  int64_t pixels_since_poll_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_RASTER_BUILDER_H_
