#include "core/image/raw_pixels.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/image/decoders.h"
#include "core/image/raster_builder.h"
#include "proto/errors.h"

namespace facespace {
namespace {

size_t CountPixels(Size size) { return static_cast<size_t>(size.width) * size.height; }

absl::Status CheckByteCount(Size size, std::string_view data, size_t expected_bytes) {
  if (data.size() == expected_bytes) return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, "pixels has ", data.size(), " bytes, but ", size.width,
               " times ", size.height, " pixels of its format need ", expected_bytes);
}

// Copies a plane of `size` from the front of `data`, and removes it there.
GreyImage ConsumePlane(Size size, std::string_view& data) {
  const uint8_t* const first = AsBytes(data);
  data.remove_prefix(CountPixels(size));
  return {size.width, size.height, {first, AsBytes(data)}};
}

}  // namespace

absl::StatusOr<DecodedImage> ReadInterleavedPixels(Size size, PixelFormat format,
                                                   std::string_view data) {
  const DecodeOptions options{.keep_chroma = true};
  RasterBuilder builder(options, /*header_only=*/false);
  FS_RETURN_IF_ERROR(builder.SetSize(size.width, size.height));
  const size_t row_bytes = static_cast<size_t>(size.width) * GetChannelCount(format);
  FS_RETURN_IF_ERROR(CheckByteCount(size, data, row_bytes * size.height));
  if (format == PixelFormat::kGrey) {
    return DecodedImage{.image = ConsumePlane(size, data), .full_size = size};
  }
  builder.Start(format);
  for (int y = 0; y < size.height; ++y) {
    FS_RETURN_IF_ERROR(builder.WriteRow(y, AsBytes(data) + y * row_bytes));
  }
  FS_ASSIGN_OR_RETURN(Raster raster, std::move(builder).Finish());
  return ToDecodedImage(std::move(raster));
}

absl::StatusOr<DecodedImage> ReadYuv420Pixels(Size size, std::string_view data) {
  FS_RETURN_IF_ERROR(CheckImageSize(size.width, size.height));
  const Size chroma_size{(size.width + 1) / 2, (size.height + 1) / 2};
  FS_RETURN_IF_ERROR(CheckByteCount(size, data, CountPixels(size) + 2 * CountPixels(chroma_size)));
  return DecodedImage{.image = ConsumePlane(size, data),
                      .full_size = size,
                      .chroma = {.cb = ConsumePlane(chroma_size, data),
                                 .cr = ConsumePlane(chroma_size, data),
                                 .step_px = 2}};
}

}  // namespace facespace
