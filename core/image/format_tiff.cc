// TIFF, through libtiff. Only the first full-resolution page is decoded.

#include <tiffio.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "core/image/decoders.h"
#include "core/image/tiff_directories.h"

namespace facespace {
namespace {

// Enough for the largest image as one strip of 16-bit RGBA.
constexpr uint64_t kMaxTiffBlockBytes = uint64_t{1} << 30;

struct TiffInput {
  std::string_view file;
  toff_t position = 0;
  std::string error{};
};

tmsize_t ReadTiffBytes(thandle_t handle, void* output, tmsize_t size) {
  auto* input = static_cast<TiffInput*>(handle);
  std::string_view remaining = input->file.substr(std::min(input->position, input->file.size()));
  const size_t count = ConsumeBytes(remaining, output, size);
  input->position += count;
  return static_cast<tmsize_t>(count);
}

toff_t SeekTiff(thandle_t handle, toff_t offset, int whence) {
  auto* input = static_cast<TiffInput*>(handle);
  if (whence == SEEK_CUR) offset += input->position;
  if (whence == SEEK_END) offset += input->file.size();
  return input->position = offset;
}

int RecordTiffError(TIFF* /*tiff*/, void* error, const char* /*module*/, const char* format,
                    va_list arguments) {
  char message[200];
  std::vsnprintf(message, sizeof message, format, arguments);
  if (error != nullptr) *static_cast<std::string*>(error) = message;
  return 1;
}

TIFF* OpenTiff(TiffInput& input) {
  const auto options = WrapUnique(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (!options) return nullptr;
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMaxTiffBlockBytes);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), RecordTiffError, &input.error);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), RecordTiffError, nullptr);
  return TIFFClientOpenExt(
      "image", "rm", &input, ReadTiffBytes,
      /*write=*/[](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, SeekTiff,
      /*close=*/[](thandle_t) { return 0; },
      /*size=*/[](thandle_t in) -> toff_t { return static_cast<TiffInput*>(in)->file.size(); },
      nullptr, nullptr, options.get());
}

// Returns the rows to decode at a time: whole strips or tiles, so that none is decoded twice.
uint32_t GetTiffBandHeight(TIFF* tiff, uint32_t width, uint32_t height) {
  constexpr uint32_t kMinBandPixels = 1 << 15;
  uint32_t block_height = 0;
  TIFFGetFieldDefaulted(tiff, TIFFIsTiled(tiff) != 0 ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                        &block_height);
  block_height = std::clamp<uint32_t>(block_height, 1, height);
  return std::min(height, block_height * (1 + kMinBandPixels / width / block_height));
}

// The library decodes one strip or tile at a time, of up to four planes, from a copy of its bytes.
absl::StatusOr<size_t> EstimateTiffBlockBytes(TIFF* tiff, size_t file_bytes) {
  uint16_t planar_config = PLANARCONFIG_CONTIG;
  uint16_t compression = COMPRESSION_NONE;
  TIFFGetField(tiff, TIFFTAG_PLANARCONFIG, &planar_config);
  TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
  const uint64_t plane_bytes =
      TIFFIsTiled(tiff) != 0 ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
  const uint64_t plane_count = planar_config == PLANARCONFIG_SEPARATE ? 4 : 1;
  if (plane_bytes > kMaxTiffBlockBytes / plane_count) {
    return Error(v1::IMAGE_TOO_LARGE, "a strip or tile of the TIFF file exceeds 1 GiB");
  }
  // The other codecs may keep a block's coefficients, pixels or dictionary.
  const bool streams = compression == COMPRESSION_NONE || compression == COMPRESSION_LZW ||
                       compression == COMPRESSION_PACKBITS ||
                       compression == COMPRESSION_ADOBE_DEFLATE;
  return plane_bytes * (plane_count + (streams ? 0 : 3)) + 2 * file_bytes;
}

}  // namespace

absl::Status DecodeTiff(std::string_view file, RasterBuilder& builder) {
  const std::vector<TiffDirectory> directories = ListTiffDirectories(file);
  const auto primary = std::ranges::find(directories, false, &TiffDirectory::is_preview);
  // A preview with the full image in a SubIFD is the TIFF/EP layout of raw files, whatever its
  // tags.
  if (std::ranges::any_of(directories, &TiffDirectory::is_camera_raw) ||
      (primary != directories.end() && primary->is_sub_ifd)) {
    return MakeUnsupportedFormatError("camera raw, which is not a supported image format");
  }
  TiffInput input{file};
  const auto tiff = WrapUnique(OpenTiff(input), TIFFClose);
  if (!tiff) return MakeDamagedError("TIFF", input.error);
  if (primary != directories.begin() && primary != directories.end() &&
      TIFFSetSubDirectory(tiff.get(), primary->offset) == 0) {
    return MakeDamagedError("TIFF", input.error);
  }
  char reason[1024] = "";
  TIFFRGBAImage image{};
  if (TIFFRGBAImageBegin(&image, tiff.get(), /*stop_on_error=*/1, reason) == 0) {
    return MakeUnsupportedVariantError("TIFF", reason);
  }
  const auto image_owner = WrapUnique(&image, TIFFRGBAImageEnd);
  FS_RETURN_IF_ERROR(builder.SetSize(image.width, image.height));
  const uint32_t band_height = GetTiffBandHeight(tiff.get(), image.width, image.height);
  FS_ASSIGN_OR_RETURN(const size_t block_bytes, EstimateTiffBlockBytes(tiff.get(), file.size()));
  builder.AddDecoderBytes(block_bytes + sizeof(uint32_t) * image.width * (band_height + 1));
  if (builder.header_only()) return absl::OkStatus();

  // The library can flip but not transpose. Asked for the file's own orientation, it does neither.
  image.req_orientation = image.orientation;
  builder.set_orientation(image.orientation);
  builder.Start(PixelFormat::kPremultipliedRgba);
  static_assert(std::endian::native == std::endian::little, "each word must read as R, G, B, A");
  std::vector<uint32_t> band(size_t{image.width} * band_height);
  for (uint32_t top = 0; top < image.height; top += band_height) {
    const uint32_t row_count = std::min(band_height, image.height - top);
    image.row_offset = top;
    if (TIFFRGBAImageGet(&image, band.data(), image.width, row_count) == 0) {
      return MakeDamagedError("TIFF", input.error);
    }
    for (size_t y = 0; y < row_count; ++y) {
      const auto* row = reinterpret_cast<const uint8_t*>(&band[y * image.width]);
      FS_RETURN_IF_ERROR(builder.WriteRow(top + y, row));
    }
  }
  return absl::OkStatus();
}

}  // namespace facespace
