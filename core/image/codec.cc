#include "core/image/codec.h"

#include <algorithm>
#include <cerrno>
#include <new>

#include "core/image/decoders.h"
#include "core/image/raster.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

using std::string_view_literals::operator""sv;

struct Format {
  std::string_view signature;  // '?' matches any byte.
  std::string_view name;
  absl::Status (*decode)(std::string_view, RasterBuilder&) = nullptr;
};

// The first match applies. Formats without a decoder are listed so that the error can name them.
// DecodeTiff identifies the camera raw formats that have a plain TIFF signature.
constexpr Format kFormats[] = {
    {"P5", "PGM", DecodeNetpbm},
    {"\xff\xd8\xff\xf7", "JPEG-LS"},
    {"\xff\xd8\xff", "JPEG", DecodeJpeg},
    {"\x89PNG", "PNG", DecodePng},
    {"RIFF????WEBP", "WebP", DecodeWebp},
    {"????ftyphei", "HEIC", DecodeHeic},
    {"????ftyphev", "HEIC", DecodeHeic},
    {"????ftypavi", "AVIF", DecodeAvif},
    {"????ftypmif1????????avif", "AVIF", DecodeAvif},
    {"????ftypmif", "HEIC", DecodeHeic},
    {"????ftypmsf1", "HEIC", DecodeHeic},
    {"GIF8", "GIF", DecodeGif},
    {"BM", "BMP", DecodeBmp},
    {"II*\0????CR\2"sv, "camera raw"},  // Canon CR2.
    {"II*\0????IIII"sv, "camera raw"},  // Phase One IIQ.
    {"II????HEAPCCDR", "camera raw"},   // Canon CRW.
    {"????ftypcrx", "camera raw"},      // Canon CR3.
    {"IIRO", "camera raw"},             // Olympus ORF.
    {"IIRS", "camera raw"},             // Olympus ORF.
    {"MMOR", "camera raw"},             // Olympus ORF.
    {"IIU\0"sv, "camera raw"},          // Panasonic RW2.
    {"FUJIFILM", "camera raw"},         // Fujifilm RAF.
    {"\0MRM"sv, "camera raw"},          // Minolta MRW.
    {"FOVb", "camera raw"},             // Sigma X3F.
    {"II*\0"sv, "TIFF", DecodeTiff},
    {"MM\0*"sv, "TIFF", DecodeTiff},
    {"II+\0"sv, "TIFF", DecodeTiff},
    {"MM\0+"sv, "TIFF", DecodeTiff},
    {"P1", "PBM", DecodeNetpbm},
    {"P2", "PGM", DecodeNetpbm},
    {"P3", "PPM", DecodeNetpbm},
    {"P4", "PBM", DecodeNetpbm},
    {"P6", "PPM", DecodeNetpbm},
    {"????ftyp", "MP4 or QuickTime video"},
    {"RIFF????AVI", "AVI video"},
    {"\x1a\x45\xdf\xa3", "WebM or Matroska video"},
    {"\xff\x0a", "JPEG XL"},
    {"????JXL ", "JPEG XL"},
    {"????jP  ", "JPEG 2000"},
    {"\xff\x4f\xff\x51", "JPEG 2000"},
    {"8BPS", "Photoshop"},
    {"\x76\x2f\x31\x01", "OpenEXR"},
    {"\0\0\1\0"sv, "ICO"},
    {"%PDF", "PDF"},
    {"%!PS", "PostScript"},
    {"PK\3\4", "ZIP"},
    {"\x1f\x8b", "gzip"},
    {"<svg", "SVG"},
    {"<!DOCTYPE svg", "SVG"},
    {"<?xml", "SVG or other XML"},
    {"<", "HTML"},
    {"data:", "a data URL"},
    {"version https://git-lfs", "a Git LFS pointer"},
};

bool MatchesSignature(std::string_view signature, std::string_view file) {
  return std::ranges::equal(
      signature, file.substr(0, signature.size()),
      [](char expected, char actual) { return expected == '?' || expected == actual; });
}

absl::Status RunDecoder(std::string_view file, RasterBuilder& builder) {
  if (file.empty()) return Error(v1::IMAGE_EMPTY, "the image is empty");
  if (file.size() > kMaxImageBytes) {
    return Error(v1::IMAGE_TOO_LARGE, "the image has ", file.size(), " bytes; the limit is ",
                 kMaxImageBytes >> 20, " MiB");
  }
  for (const Format& format : kFormats) {
    if (!MatchesSignature(format.signature, file)) continue;
    if (format.decode == nullptr) {
      return MakeUnsupportedFormatError(
          Cat(format.name, ", which is not a supported image format"));
    }
    // Several libraries report a failed allocation as invalid input, but malloc sets errno.
    errno = 0;
    absl::Status status = format.decode(file, builder);
    const bool out_of_memory = errno == ENOMEM;
    return out_of_memory && absl::IsInvalidArgument(status) ? MakeOutOfMemoryError() : status;
  }
  return MakeUnsupportedFormatError("not in a known image format");
}

absl::StatusOr<ImageHeader> ReadImageHeader(std::string_view file) try {
  const DecodeOptions options;
  RasterBuilder builder(options, /*header_only=*/true);
  FS_RETURN_IF_ERROR(RunDecoder(file, builder));
  return builder.header();
} catch (const std::bad_alloc&) {
  return MakeOutOfMemoryError();
}

}  // namespace

absl::Status MakeOutOfMemoryError() {
  return Error(v1::OVERLOADED, "there is not enough memory to process the image; try again later");
}

absl::Status CheckImageSize(int64_t width, int64_t height) {
  if (width <= 0 || height <= 0) return Error(v1::IMAGE_EMPTY, "the image has no pixels");
  if (width > kMaxImagePixels / height) {
    return Error(v1::IMAGE_TOO_LARGE, "the image is ", width, "x", height, " pixels; the limit is ",
                 kMaxImagePixels / 1'000'000, " megapixels");
  }
  return absl::OkStatus();
}

absl::StatusOr<Raster> DecodeRaster(std::string_view file, const DecodeOptions& options) try {
  FS_RETURN_IF_ERROR(options.cancellation.Check());
  RasterBuilder builder(options, /*header_only=*/false);
  FS_RETURN_IF_ERROR(RunDecoder(file, builder));
  return std::move(builder).Finish();
} catch (const std::bad_alloc&) {
  return MakeOutOfMemoryError();
}

DecodedImage ToDecodedImage(Raster raster) {
  return {.image = {raster.size.width, raster.size.height, std::move(raster.pixels)},
          .full_size = raster.full_size,
          .note = std::move(raster.note),
          .chroma = std::move(raster.chroma)};
}

absl::StatusOr<DecodedImage> DecodeReduced(std::string_view file, int min_side_px,
                                           const CancellationToken& cancellation) {
  FS_ASSIGN_OR_RETURN(Raster raster, DecodeRaster(file, {.keep_chroma = true,
                                                         .min_side_px = min_side_px,
                                                         .cancellation = cancellation}));
  return ToDecodedImage(std::move(raster));
}

absl::StatusOr<GreyImage> DecodeImage(std::string_view file,
                                      const CancellationToken& cancellation) {
  FS_ASSIGN_OR_RETURN(Raster raster, DecodeRaster(file, {.cancellation = cancellation}));
  return ToDecodedImage(std::move(raster)).image;
}

absl::StatusOr<Size> PeekImageSize(std::string_view file) {
  FS_ASSIGN_OR_RETURN(const ImageHeader header, ReadImageHeader(file));
  return header.size;
}

absl::StatusOr<size_t> EstimateDecodeBytes(std::string_view file, int min_side_px) {
  FS_ASSIGN_OR_RETURN(const ImageHeader header, ReadImageHeader(file));
  const auto [short_side, long_side] =
      std::minmax<size_t>({size_t{1} * header.size.width, size_t{1} * header.size.height});
  const size_t pixel_count = short_side * long_side;
  // The decoder's buffers are freed before the second byte per pixel is needed: for the reoriented
  // copy, the pyramid (1/3) with a warp's halvings (1/3), or the box of an aligned input.
  const size_t image_bytes = pixel_count + std::max(header.decoder_bytes, pixel_count);
  // Two planes at half the width and height, and the scratch rows of their conversion.
  const size_t chroma_bytes =
      2 * std::min((short_side / 2 + 1) * (long_side / 2 + 1), kMaxChromaSamples) + 2 * long_side;
  // The detector's tensors and the libraries' fixed state.
  constexpr size_t kWorkspaceBytes = size_t{4} << 20;
  // Resize keeps two float images of the input's width and of at most 512 output rows.
  const size_t resize_bytes = 2 * sizeof(float) * (long_side + 512 * short_side);
  return image_bytes + chroma_bytes + kWorkspaceBytes + (min_side_px == 0 ? resize_bytes : 0);
}

std::string EncodePng(const GreyImage& image, const PngOptions& options) {
  return EncodeRaster({image.width, image.height}, 1, image.pixels.data(), options);
}

}  // namespace facespace
