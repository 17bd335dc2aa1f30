#include "core/image/orientation.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>

#include "core/image/decoders.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Output pixel (x, y) is the input pixel at index origin + x * x_stride + y * y_stride.
struct PixelMapping {
  ptrdiff_t origin;
  ptrdiff_t x_stride;
  ptrdiff_t y_stride;
};

PixelMapping GetPixelMapping(int orientation, Size input_size) {
  const ptrdiff_t width = input_size.width;
  const ptrdiff_t right = width - 1;
  const ptrdiff_t bottom = (input_size.height - 1) * width;
  const PixelMapping mappings[] = {
      {right, -1, width},            // 2: mirror horizontally.
      {right + bottom, -1, -width},  // 3: rotate by 180 degrees.
      {bottom, 1, -width},           // 4: mirror vertically.
      {0, width, 1},                 // 5: transpose.
      {bottom, -width, 1},           // 6: rotate clockwise.
      {right + bottom, -width, -1},  // 7: transpose about the other diagonal.
      {right, width, -1}};           // 8: rotate anticlockwise.
  return mappings[orientation - 2];
}

// Copies in square tiles, so that a transposition reuses each input cache line.
template <int kChannels>
absl::Status RemapPixels(const uint8_t* __restrict input, PixelMapping mapping, Size size,
                         const CancellationToken& cancellation, uint8_t* __restrict output) {
  constexpr int kTilePx = 64;
  for (int top = 0; top < size.height; top += kTilePx) {
    FS_RETURN_IF_ERROR(cancellation.Check());
    for (int left = 0; left < size.width; left += kTilePx) {
      const int right = std::min(left + kTilePx, size.width);
      for (ptrdiff_t y = top; y < std::min(top + kTilePx, size.height); ++y) {
#pragma GCC unroll 8
        for (ptrdiff_t x = left; x < right; ++x) {
          const ptrdiff_t index = mapping.origin + x * mapping.x_stride + y * mapping.y_stride;
          std::memcpy(output + (y * size.width + x) * kChannels, input + index * kChannels,
                      kChannels);
        }
      }
    }
  }
  return absl::OkStatus();
}

// Replaces `pixels`, whose size is `width` by `height`, and updates that size.
absl::Status ReorientPlane(int orientation, int channels, const CancellationToken& cancellation,
                           int& width, int& height, std::vector<uint8_t>& pixels) {
  const PixelMapping mapping = GetPixelMapping(orientation, {width, height});
  if (orientation >= 5) std::swap(width, height);
  std::vector<uint8_t> input(pixels.size());
  input.swap(pixels);
  const auto remap = channels == 1 ? RemapPixels<1> : RemapPixels<3>;
  return remap(input.data(), mapping, {width, height}, cancellation, pixels.data());
}

}  // namespace

int ParseExifOrientation(std::string_view exif) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  const std::string block = Cat(exif.starts_with(kPrefix) ? "" : kPrefix, exif);
  const auto data =
      WrapUnique(exif_data_new_from_data(AsBytes(block), block.size()), exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

absl::Status ApplyOrientation(int orientation, const CancellationToken& cancellation,
                              Raster& raster) {
  if (orientation < 2 || orientation > 8) return absl::OkStatus();
  if (orientation >= 5) std::swap(raster.full_size.width, raster.full_size.height);
  if (!raster.chroma.empty()) {
    for (GreyImage* plane : {&raster.chroma.cb, &raster.chroma.cr}) {
      FS_RETURN_IF_ERROR(
          ReorientPlane(orientation, 1, cancellation, plane->width, plane->height, plane->pixels));
    }
  }
  return ReorientPlane(orientation, raster.channels, cancellation, raster.size.width,
                       raster.size.height, raster.pixels);
}

}  // namespace facespace
