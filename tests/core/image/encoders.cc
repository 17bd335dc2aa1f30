#include "tests/core/image/encoders.h"

#include <webp/encode.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <stdexcept>
// After <cstdio>, which it needs.
#include <jpeglib.h>

#include "core/image/decoders.h"

namespace facespace {
namespace {

void ThrowIfHeifError(const heif_error& error) {
  if (error.code != heif_error_Ok) throw std::runtime_error(error.message);
}

// Copies `box` of `image`, replicating its right and bottom borders.
auto MakeHeifImage(const Raster& image, const Box& box, int bit_depth) {
  heif_image* output = nullptr;
  ThrowIfHeifError(heif_image_create(
      box.width, box.height, heif_colorspace_RGB,
      bit_depth == 8 ? heif_chroma_interleaved_RGB : heif_chroma_interleaved_RRGGBB_LE, &output));
  ThrowIfHeifError(
      heif_image_add_plane(output, heif_channel_interleaved, box.width, box.height, bit_depth));
  int stride = 0;
  uint8_t* row = heif_image_get_plane(output, heif_channel_interleaved, &stride);
  const int sample_bytes = bit_depth == 8 ? 1 : 2;
  for (int y = 0; y < box.height; ++y, row += stride) {
    for (int i = 0; i < 3 * box.width; ++i) {
      const int index = std::min(box.y + y, image.size.height - 1) * image.size.width +
                        std::min(box.x + i / 3, image.size.width - 1);
      const uint16_t value = image.pixels[3 * index + i % 3] << (bit_depth - 8);
      std::memcpy(row + i * sample_bytes, &value, sample_bytes);
    }
  }
  return WrapUnique(output, heif_image_release);
}

}  // namespace

Raster MakeColourImage(Size size) {
  Raster image{.size = size, .channels = 3, .full_size = size};
  image.pixels.resize(size_t{3} * size.width * size.height);
  uint8_t* pixel = image.pixels.data();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      *pixel++ = 40 + 180 * y / size.height;
      *pixel++ = 20 + 200 * x / size.width;
      *pixel++ = 100 + std::abs((3 * x + 5 * y) % 128 - 64);
    }
  }
  return image;
}

GreyImage ToGrey(const Raster& image) {
  GreyImage grey{image.size.width, image.size.height,
                 std::vector<uint8_t>(image.pixels.size() / 3)};
  ConvertToGrey(PixelFormat::kRgb, image.pixels.data(), grey.pixels.size(), grey.pixels.data());
  return grey;
}

double ComputeMeanDifference(const GreyImage& a, const GreyImage& b) {
  if (a.width != b.width || a.height != b.height) return HUGE_VAL;
  double sum = 0;
  for (size_t i = 0; i < a.pixels.size(); ++i) sum += std::abs(a.pixels[i] - b.pixels[i]);
  return sum / a.pixels.size();
}

std::string EncodeJpeg(const Raster& image, const JpegOptions& options) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&info, &buffer, &size);
  info.image_width = image.size.width;
  info.image_height = image.size.height;
  info.input_components = 3;
  info.in_color_space = JCS_RGB;
  jpeg_set_defaults(&info);
  info.comp_info[0].h_samp_factor = options.luma_sampling.width;
  info.comp_info[0].v_samp_factor = options.luma_sampling.height;
  info.optimize_coding = options.optimize_huffman;
  info.arith_code = options.arithmetic;
  info.restart_interval = options.restart_interval;
  if (options.progressive) jpeg_simple_progression(&info);
  const jpeg_scan_info component_scans[] = {
      {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
  if (options.scan_per_component) {
    info.scan_info = component_scans;
    info.num_scans = 3;
  }
  jpeg_start_compress(&info, TRUE);
  while (info.next_scanline < info.image_height) {
    auto* row =
        const_cast<uint8_t*>(&image.pixels[size_t{3} * info.image_width * info.next_scanline]);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  const auto buffer_owner = WrapUnique(buffer, [](unsigned char* owned) { std::free(owned); });
  return {reinterpret_cast<char*>(buffer), size};
}

std::string EncodeHeif(const Raster& image, const HeifOptions& options) {
  ThrowIfHeifError(heif_init(nullptr));
  const auto context = WrapUnique(heif_context_alloc(), heif_context_free);
  heif_encoder* encoder = nullptr;
  ThrowIfHeifError(heif_context_get_encoder_for_format(context.get(), options.codec, &encoder));
  const auto encoder_owner = WrapUnique(encoder, heif_encoder_release);
  ThrowIfHeifError(options.codec == heif_compression_HEVC
                       ? heif_encoder_set_parameter_string(encoder, "preset", "ultrafast")
                       : heif_encoder_set_parameter_integer(encoder, "speed", 9));
  heif_encoder_set_lossy_quality(encoder, 70);
  const auto encoding = WrapUnique(heif_encoding_options_alloc(), heif_encoding_options_free);
  encoding->image_orientation = options.orientation;
  const auto [width, height] = image.size;
  heif_image_handle* handle = nullptr;
  if (const int side = options.tile_px; side > 0) {
    const int column_count = (width + side - 1) / side;
    const int row_count = (height + side - 1) / side;
    ThrowIfHeifError(heif_context_add_grid_image(context.get(), width, height, column_count,
                                                 row_count, encoding.get(), &handle));
    for (int i = 0; i < column_count * row_count; ++i) {
      const int column = i % column_count;
      const int row = i / column_count;
      const auto tile =
          MakeHeifImage(image, {column * side, row * side, side, side}, options.bit_depth);
      ThrowIfHeifError(
          heif_context_add_image_tile(context.get(), handle, column, row, tile.get(), encoder));
    }
    ThrowIfHeifError(heif_context_set_primary_image(context.get(), handle));
  } else {
    const auto input = MakeHeifImage(image, {0, 0, width, height}, options.bit_depth);
    ThrowIfHeifError(
        heif_context_encode_image(context.get(), input.get(), encoder, encoding.get(), &handle));
  }
  heif_image_handle_release(handle);
  std::string file;
  heif_writer writer{1, [](heif_context*, const void* bytes, size_t size, void* output) {
                       static_cast<std::string*>(output)->append(static_cast<const char*>(bytes),
                                                                 size);
                       return heif_error{heif_error_Ok, heif_suberror_Unspecified, "Success"};
                     }};
  ThrowIfHeifError(heif_context_write(context.get(), &writer, &file));
  return file;
}

std::string EncodeWebp(const Raster& image, bool lossless) {
  const auto [width, height] = image.size;
  uint8_t* buffer = nullptr;
  const size_t size =
      lossless ? WebPEncodeLosslessRGB(image.pixels.data(), width, height, 3 * width, &buffer)
               : WebPEncodeRGB(image.pixels.data(), width, height, 3 * width, 80, &buffer);
  const auto buffer_owner = WrapUnique(buffer, WebPFree);
  return {reinterpret_cast<char*>(buffer), size};
}

}  // namespace facespace
