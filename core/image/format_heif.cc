// HEIC and AVIF, through libheif, which applies the file's cropping, rotation and mirroring.

#include <libheif/heif.h>

#include <algorithm>

#include "core/image/decoders.h"

namespace facespace {
namespace {

// Encoders pad each side of a coded image to their block size, which is at most this.
constexpr uint64_t kHeifPaddingPx = 128;

// `format` is "HEIC" or "AVIF".
absl::Status ConvertHeifError(std::string_view format, const heif_error& error) {
  if (error.code == heif_error_Ok) return absl::OkStatus();
  if (error.subcode == heif_suberror_Security_limit_exceeded) {
    return Error(v1::IMAGE_TOO_LARGE, "the ", format, " image is too large (", error.message, ")");
  }
  switch (error.code) {
    case heif_error_Memory_allocation_error:
      return MakeOutOfMemoryError();
    case heif_error_Plugin_loading_error:
    case heif_error_Unsupported_feature:
    case heif_error_Unsupported_filetype:
      return MakeUnsupportedVariantError(format, error.message);
    default:
      return MakeDamagedError(format, error.message);
  }
}

// Pixel counts with the encoder's padding. An image that is not a grid is its own single tile.
struct CodedPixelCounts {
  uint64_t image = 0;
  uint64_t tile = 0;
};

absl::StatusOr<CodedPixelCounts> CountCodedPixels(std::string_view format,
                                                  const heif_image_handle* handle) {
  heif_image_tiling tiling{};
  FS_RETURN_IF_ERROR(
      ConvertHeifError(format, heif_image_handle_get_image_tiling(handle, 0, &tiling)));
  // A grid states its size separately from the image's.
  const int64_t width =
      std::max<int64_t>(heif_image_handle_get_ispe_width(handle), tiling.image_width);
  const int64_t height =
      std::max<int64_t>(heif_image_handle_get_ispe_height(handle), tiling.image_height);
  FS_RETURN_IF_ERROR(CheckImageSize(width, height));
  FS_RETURN_IF_ERROR(
      CheckImageSize(std::max(tiling.tile_width, 1U), std::max(tiling.tile_height, 1U)));
  const auto count_padded = [](uint64_t columns, uint64_t rows) {
    return (columns + kHeifPaddingPx) * (rows + kHeifPaddingPx);
  };
  const uint64_t tile = count_padded(tiling.tile_width, tiling.tile_height);
  const uint64_t image = std::max(count_padded(width, height), tile);
  return CodedPixelCounts{image, tiling.num_columns > 1 || tiling.num_rows > 1 ? tile : image};
}

// The codec keeps the equivalent of three copies of a tile. The library keeps the whole image as
// stored, as planar RGB and as interleaved RGB.
size_t EstimateHeifBytes(const heif_image_handle* handle, const CodedPixelCounts& pixel_counts) {
  heif_colorspace colorspace = heif_colorspace_undefined;
  heif_chroma chroma = heif_chroma_444;
  heif_image_handle_get_preferred_decoding_colorspace(handle, &colorspace, &chroma);
  const int alpha_samples = heif_image_handle_has_alpha_channel(handle) != 0 ? 1 : 0;
  const double stored_samples = (chroma == heif_chroma_420 ? 1.5 : 3) + alpha_samples;
  const double sample_count = 3 * stored_samples * pixel_counts.tile +
                              (stored_samples + 2 * (3 + alpha_samples)) * pixel_counts.image;
  const size_t sample_bytes = heif_image_handle_get_luma_bits_per_pixel(handle) > 8 ? 2 : 1;
  constexpr size_t kCodecStateBytes = size_t{16} << 20;
  return static_cast<size_t>(sample_count) * sample_bytes + kCodecStateBytes;
}

absl::Status ReadHeifRows(std::string_view format, const heif_image_handle* handle,
                          RasterBuilder& builder) {
  const CancellationToken& cancellation = builder.options().cancellation;
  const auto options = WrapUnique(heif_decoding_options_alloc(), heif_decoding_options_free);
  // Interpolating the chroma would cost time and memory, and hardly change the grey levels.
  options->color_conversion_options.preferred_chroma_upsampling_algorithm =
      heif_chroma_upsampling_nearest_neighbor;
  options->color_conversion_options.only_use_preferred_chroma_algorithm = 1;
  // Polled before each tile of a grid.
  options->progress_user_data = const_cast<CancellationToken*>(&cancellation);
  options->cancel_decoding = [](void* token) {
    return static_cast<const CancellationToken*>(token)->Check().ok() ? 0 : 1;
  };
  const bool has_alpha = heif_image_handle_has_alpha_channel(handle) != 0;
  heif_image* image = nullptr;
  const heif_error error = heif_decode_image(
      handle, &image, heif_colorspace_RGB,
      has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB, options.get());
  const auto image_owner = WrapUnique(image, heif_image_release);
  if (error.code == heif_error_Canceled) FS_RETURN_IF_ERROR(cancellation.Check());
  FS_RETURN_IF_ERROR(ConvertHeifError(format, error));

  const Size size{heif_image_get_width(image, heif_channel_interleaved),
                  heif_image_get_height(image, heif_channel_interleaved)};
  if (size != builder.header().size) {
    return MakeDamagedError(format, "the decoded size differs from the header's");
  }
  const bool premultiplied = heif_image_handle_is_premultiplied_alpha(handle) != 0;
  const PixelFormat alpha_format =
      premultiplied ? PixelFormat::kPremultipliedRgba : PixelFormat::kRgba;
  builder.Start(has_alpha ? alpha_format : PixelFormat::kRgb);
  int stride = 0;
  const uint8_t* row = heif_image_get_plane_readonly(image, heif_channel_interleaved, &stride);
  for (int y = 0; y < size.height; ++y, row += stride) FS_RETURN_IF_ERROR(builder.WriteRow(y, row));
  return absl::OkStatus();
}

absl::Status DecodeHeif(std::string_view format, std::string_view file, RasterBuilder& builder) {
  // Loads the codec plugins once. The library would otherwise do so without a lock.
  [[maybe_unused]] static const heif_error kInitError = heif_init(nullptr);
  const auto context = WrapUnique(heif_context_alloc(), heif_context_free);
  heif_context_set_max_decoding_threads(context.get(), 0);
  // Phones write more tiles and properties than the default limits allow.
  heif_security_limits& limits = *heif_context_get_security_limits(context.get());
  limits.max_items = limits.max_children_per_box = 10'000;
  limits.max_memory_block_size = uint64_t{1} << 30;
  const heif_error read_error =
      heif_context_read_from_memory_without_copy(context.get(), file.data(), file.size(), nullptr);
  const bool is_sequence = file.substr(8).starts_with("avis") ||
                           file.substr(8).starts_with("msf1") || file.substr(8).starts_with("hev");
  if (read_error.code != heif_error_Ok && is_sequence && file.contains("moov")) {
    return MakeUnsupportedVariantError(format, "an image sequence without a still image");
  }
  FS_RETURN_IF_ERROR(ConvertHeifError(format, read_error));

  heif_image_handle* handle = nullptr;
  FS_RETURN_IF_ERROR(
      ConvertHeifError(format, heif_context_get_primary_image_handle(context.get(), &handle)));
  const auto handle_owner = WrapUnique(handle, heif_image_handle_release);
  FS_ASSIGN_OR_RETURN(const CodedPixelCounts pixel_counts, CountCodedPixels(format, handle));
  limits.max_image_size_pixels = pixel_counts.image;
  FS_RETURN_IF_ERROR(
      builder.SetSize(heif_image_handle_get_width(handle), heif_image_handle_get_height(handle)));
  builder.AddDecoderBytes(EstimateHeifBytes(handle, pixel_counts) + 3 * file.size());
  return builder.header_only() ? absl::OkStatus() : ReadHeifRows(format, handle, builder);
}

}  // namespace

absl::Status DecodeAvif(std::string_view file, RasterBuilder& builder) {
  return DecodeHeif("AVIF", file, builder);
}

absl::Status DecodeHeic(std::string_view file, RasterBuilder& builder) {
  return DecodeHeif("HEIC", file, builder);
}

}  // namespace facespace
