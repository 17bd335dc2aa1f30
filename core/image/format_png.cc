// PNG, through libspng.

#include <spng.h>
#include <zlib.h>

#include <algorithm>
#include <new>

#include "core/image/decoders.h"
#include "core/image/orientation.h"

namespace facespace {
namespace {

constexpr char kNoteKeyword[] = "facespace";

absl::Status ConvertPngError(int code) {
  if (code == 0) return absl::OkStatus();
  if (code == SPNG_EMEM) return MakeOutOfMemoryError();
  if (code == SPNG_ECHUNK_LIMITS) {
    return Error(v1::IMAGE_TOO_LARGE,
                 "the metadata chunks of the PNG file are too many or too large");
  }
  return MakeDamagedError("PNG", spng_strerror(code));
}

std::string ReadPngNote(spng_ctx* png) {
  uint32_t count = 0;
  if (spng_get_text(png, nullptr, &count) != 0) return "";
  std::vector<spng_text> texts(count);
  if (spng_get_text(png, texts.data(), &count) != 0) return "";
  for (const spng_text& text : texts) {
    if (std::string_view(text.keyword) == kNoteKeyword && text.text != nullptr) return text.text;
  }
  return "";
}

// Returns the pixels that a scanline covers. An interlaced file has seven passes (Adam7).
PixelRun GetScanlineRun(const spng_ihdr& header, const spng_row_info& row) {
  constexpr int kFirstX[] = {0, 4, 0, 2, 0, 1, 0};
  constexpr int kXStep[] = {8, 8, 4, 4, 2, 2, 1};
  const int pass = header.interlace_method == SPNG_INTERLACE_NONE ? 6 : row.pass;
  const int pixel_count = (header.width - kFirstX[pass] + kXStep[pass] - 1) / kXStep[pass];
  return {kFirstX[pass], static_cast<int>(row.row_num), pixel_count, kXStep[pass]};
}

absl::Status ReadPngRows(spng_ctx* png, const spng_ihdr& header, RasterBuilder& builder) {
  spng_trns transparency{};
  const int transparency_code = spng_get_trns(png, &transparency);
  const bool opaque = transparency_code == SPNG_ECHUNKAVAIL;
  if (!opaque) FS_RETURN_IF_ERROR(ConvertPngError(transparency_code));
  PixelFormat format = PixelFormat::kRgba;
  int library_format = SPNG_FMT_RGBA8;
  if (opaque && header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header.bit_depth <= 8) {
    format = PixelFormat::kGrey;
    library_format = header.bit_depth == 8 ? SPNG_FMT_PNG : SPNG_FMT_G8;
  } else if (opaque && header.color_type == SPNG_COLOR_TYPE_TRUECOLOR && header.bit_depth == 8) {
    format = PixelFormat::kRgb;
    library_format = SPNG_FMT_PNG;
  }
  FS_RETURN_IF_ERROR(ConvertPngError(spng_decode_image(
      png, nullptr, 0, library_format, SPNG_DECODE_TRNS | SPNG_DECODE_PROGRESSIVE)));
  builder.Start(format);
  std::vector<uint8_t> scanline(size_t{header.width} * GetChannelCount(format));
  for (int code = 0; code != SPNG_EOI;) {
    spng_row_info row{};
    FS_RETURN_IF_ERROR(ConvertPngError(spng_get_row_info(png, &row)));
    code = spng_decode_scanline(png, scanline.data(), scanline.size());
    if (code != SPNG_EOI) FS_RETURN_IF_ERROR(ConvertPngError(code));
    FS_RETURN_IF_ERROR(builder.WriteRun(GetScanlineRun(header, row), scanline.data()));
  }
  return absl::OkStatus();
}

int AppendPngBytes(spng_ctx* /*png*/, void* file, void* bytes, size_t size) {
  static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), size);
  return 0;
}

}  // namespace

absl::Status DecodePng(std::string_view file, RasterBuilder& builder) {
  // The chunk CRCs already cover the compressed stream.
  const auto png = WrapUnique(spng_ctx_new(SPNG_CTX_IGNORE_ADLER32), spng_ctx_free);
  if (!png) return MakeOutOfMemoryError();
  // Text and colour profiles may be compressed, so their size is not bounded by the file's.
  const size_t max_metadata_bytes = std::min((size_t{4} << 20) + 8 * file.size(), size_t{64} << 20);
  spng_set_chunk_limits(png.get(), max_metadata_bytes, max_metadata_bytes);
  spng_set_png_buffer(png.get(), file.data(), file.size());
  spng_ihdr header{};
  FS_RETURN_IF_ERROR(ConvertPngError(spng_get_ihdr(png.get(), &header)));
  FS_RETURN_IF_ERROR(builder.SetSize(header.width, header.height));
  // Two stored scanlines of up to four samples a pixel, two RGBA rows and one grey row.
  const size_t bytes_per_column = header.bit_depth + 9;
  builder.AddDecoderBytes(max_metadata_bytes + bytes_per_column * header.width);
  if (builder.header_only()) return absl::OkStatus();

  FS_RETURN_IF_ERROR(ReadPngRows(png.get(), header, builder));
  FS_RETURN_IF_ERROR(ConvertPngError(spng_decode_chunks(png.get())));
  if (spng_exif exif{}; spng_get_exif(png.get(), &exif) == 0) {
    builder.set_orientation(ParseExifOrientation({exif.data, exif.length}));
  }
  builder.set_note(ReadPngNote(png.get()));
  return absl::OkStatus();
}

std::string EncodeRaster(Size size, int channels, const uint8_t* pixels,
                         const PngOptions& options) {
  const size_t length = static_cast<size_t>(size.width) * size.height * channels;
  std::string file;
  if (!options.compress) file.reserve(length + size.height + 512);
  const auto png = WrapUnique(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  if (!png) throw std::bad_alloc();
  spng_set_png_stream(png.get(), AppendPngBytes, &file);
  spng_ihdr header{};
  header.width = size.width;
  header.height = size.height;
  header.bit_depth = 8;
  header.color_type = channels == 1 ? SPNG_COLOR_TYPE_GRAYSCALE : SPNG_COLOR_TYPE_TRUECOLOR;
  spng_set_ihdr(png.get(), &header);
  // Photos have few long matches, so a fixed filter and run-length coding give most of the gain.
  spng_set_option(png.get(), SPNG_IMG_COMPRESSION_LEVEL, options.compress ? 1 : 0);
  spng_set_option(png.get(), SPNG_IMG_COMPRESSION_STRATEGY, Z_RLE);
  spng_set_option(png.get(), SPNG_FILTER_CHOICE,
                  options.compress ? SPNG_FILTER_CHOICE_UP : SPNG_DISABLE_FILTERING);
  std::string note = options.note;
  spng_text text{};
  if (!note.empty()) {
    std::ranges::copy(kNoteKeyword, text.keyword);
    text.type = SPNG_TEXT;
    text.length = note.size();
    text.text = note.data();
    spng_set_text(png.get(), &text, 1);
  }
  const int code = spng_encode_image(png.get(), pixels, length, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
  if (code == SPNG_EMEM) throw std::bad_alloc();
  return file;
}

}  // namespace facespace
