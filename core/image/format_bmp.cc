// BMP. Debian's libraries that read run-length coding all load a GUI or video stack, and stb_image
// reads neither that nor a colour table in a true-colour file, so the format is parsed here.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "core/image/decoders.h"

namespace facespace {
namespace {

constexpr size_t kBmpFileHeaderBytes = 14;
constexpr size_t kBmpCoreHeaderBytes = 12;  // BITMAPCOREHEADER.
constexpr size_t kBmpInfoHeaderBytes = 40;  // BITMAPINFOHEADER, which later versions extend.

enum class BmpCompression : uint32_t {
  kNone = 0,
  kRle8 = 1,
  kRle4 = 2,
  kBitFields = 3,
  kAlphaBitFields = 6
};

struct BmpHeader {
  int64_t width = 0;
  int64_t height = 0;
  bool top_down = false;
  int bits_per_pixel = 0;
  BmpCompression compression = BmpCompression::kNone;
  std::array<uint32_t, 4> masks{};                    // R, G, B and A, at 16 and 32 bits.
  std::array<std::array<uint8_t, 3>, 256> palette{};  // RGB, at up to 8 bits.
  std::string_view pixel_data;

  int GetImageRow(int stored_row) const { return top_down ? stored_row : height - 1 - stored_row; }
};

// Bytes beyond the end of `bytes` read as zeros.
uint32_t LoadLittleEndian(std::string_view bytes, size_t offset, size_t size) {
  static_assert(std::endian::native == std::endian::little);
  uint32_t value = 0;
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), size, offset);
  return value;
}

absl::Status MakeTruncatedBmpError() {
  return MakeDamagedError("BMP", "it has too few bytes for its size");
}

bool IsSupportedBmp(int bits_per_pixel, BmpCompression compression) {
  switch (compression) {
    case BmpCompression::kNone:
      return std::ranges::contains(std::array{1, 2, 4, 8, 16, 24, 32}, bits_per_pixel);
    case BmpCompression::kRle8:
      return bits_per_pixel == 8;
    case BmpCompression::kRle4:
      return bits_per_pixel == 4;
    case BmpCompression::kBitFields:
    case BmpCompression::kAlphaBitFields:
      return bits_per_pixel == 16 || bits_per_pixel == 32;
  }
  return false;
}

absl::StatusOr<BmpHeader> ParseBmpHeader(std::string_view file) {
  const size_t pixel_offset = LoadLittleEndian(file, 10, 4);
  const size_t info_bytes = LoadLittleEndian(file, kBmpFileHeaderBytes, 4);
  const size_t table_offset = kBmpFileHeaderBytes + info_bytes;
  if (info_bytes < kBmpCoreHeaderBytes || pixel_offset < table_offset ||
      pixel_offset > file.size()) {
    return MakeDamagedError("BMP", "its header is incomplete or invalid");
  }
  const std::string_view info = file.substr(kBmpFileHeaderBytes, info_bytes);
  const bool is_core = info_bytes == kBmpCoreHeaderBytes;
  BmpHeader header;
  header.pixel_data = file.substr(pixel_offset);
  header.width = static_cast<int32_t>(LoadLittleEndian(info, 4, is_core ? 2 : 4));
  header.height =
      static_cast<int32_t>(is_core ? LoadLittleEndian(info, 6, 2) : LoadLittleEndian(info, 8, 4));
  header.top_down = header.height < 0;
  header.height = std::abs(header.height);
  header.bits_per_pixel = LoadLittleEndian(info, is_core ? 10 : 14, 2);
  header.compression = static_cast<BmpCompression>(LoadLittleEndian(info, 16, 4));
  if (!IsSupportedBmp(header.bits_per_pixel, header.compression)) {
    return MakeUnsupportedVariantError(
        "BMP", Cat("compression ", std::to_underlying(header.compression), " at ",
                   header.bits_per_pixel, " bits a pixel"));
  }

  if (header.bits_per_pixel <= 8) {
    const size_t entry_bytes = is_core ? 3 : 4;
    const size_t entry_count =
        std::min((pixel_offset - table_offset) / entry_bytes, header.palette.size());
    if (entry_count == 0) return MakeDamagedError("BMP", "its colour table is missing");
    for (size_t i = 0; i < entry_count; ++i) {
      const uint8_t* bgr = AsBytes(file) + table_offset + i * entry_bytes;
      header.palette[i] = {bgr[2], bgr[1], bgr[0]};
    }
  } else if (header.compression != BmpCompression::kNone) {
    // The masks follow a BITMAPINFOHEADER, and are fields of the longer headers at the same offset.
    const bool has_alpha =
        header.compression == BmpCompression::kAlphaBitFields || info_bytes >= 56;
    for (size_t c = 0; c < (has_alpha ? 4U : 3U); ++c) {
      header.masks[c] =
          LoadLittleEndian(file, kBmpFileHeaderBytes + kBmpInfoHeaderBytes + 4 * c, 4);
    }
  } else if (header.bits_per_pixel == 16) {
    header.masks = {0x7c00, 0x03e0, 0x001f, 0};
  } else {
    header.masks = {0xff0000, 0xff00, 0xff, 0xff000000};
  }
  return header;
}

// Extracts the bits of one mask from a pixel, and scales them to 8 bits by repeating them.
class BitField {
 public:
  explicit BitField(uint32_t mask) {
    if (mask == 0) return;
    const int bit_count = std::min(8, std::bit_width(mask) - std::countr_zero(mask));
    shift_ = std::bit_width(mask) - bit_count;
    mask_ = mask >> shift_;
    for (uint32_t value = 0; value <= mask_; ++value) {
      uint32_t level = value << (8 - bit_count);
      for (int shift = bit_count; shift < 8; shift *= 2) level |= level >> shift;
      levels_[value] = level;
    }
  }

  uint8_t Extract(uint32_t pixel) const { return levels_[pixel >> shift_ & mask_]; }

 private:
  int shift_ = 0;
  uint32_t mask_ = 0;
  std::array<uint8_t, 256> levels_{};
};

uint32_t LoadBmpPixel(const uint8_t* row, int bits_per_pixel, size_t x) {
  if (bits_per_pixel == 16) return row[2 * x] | row[2 * x + 1] << 8;
  uint32_t pixel = 0;
  std::memcpy(&pixel, row + 4 * x, sizeof pixel);
  return pixel;
}

// Many writers leave the alpha channel zero, so an image in which all of it is zero is opaque.
bool UsesAlpha(const BmpHeader& header, size_t stride) {
  for (int y = 0; header.bits_per_pixel != 24 && header.masks[3] != 0 && y < header.height; ++y) {
    const uint8_t* row = AsBytes(header.pixel_data) + y * stride;
    for (int x = 0; x < header.width; ++x) {
      if ((LoadBmpPixel(row, header.bits_per_pixel, x) & header.masks[3]) != 0) return true;
    }
  }
  return false;
}

absl::Status ReadUncompressedBmp(const BmpHeader& header, RasterBuilder& builder) {
  const int bits = header.bits_per_pixel;
  const size_t width = header.width;
  const size_t stride = (width * bits + 31) / 32 * 4;
  // The padding of the last row is optional.
  if (header.pixel_data.size() < stride * (header.height - 1) + (width * bits + 7) / 8) {
    return MakeTruncatedBmpError();
  }
  const bool has_alpha = UsesAlpha(header, stride);
  const size_t channels = has_alpha ? 4 : 3;
  builder.Start(has_alpha ? PixelFormat::kRgba : PixelFormat::kRgb);
  const BitField fields[] = {BitField(header.masks[0]), BitField(header.masks[1]),
                             BitField(header.masks[2]), BitField(header.masks[3])};
  std::vector<uint8_t> row(width * channels);
  for (int y = 0; y < header.height; ++y) {
    const uint8_t* __restrict input = AsBytes(header.pixel_data) + y * stride;
    uint8_t* __restrict output = row.data();
    if (bits <= 8) {
      for (size_t x = 0; x < width; ++x) {
        const int index = input[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
        std::memcpy(output + 3 * x, header.palette[index].data(), 3);
      }
    } else if (bits == 24) {
      for (size_t x = 0; x < width; ++x) {
        for (int c = 0; c < 3; ++c) output[3 * x + c] = input[3 * x + 2 - c];
      }
    } else {
      for (size_t x = 0; x < width; ++x) {
        const uint32_t pixel = LoadBmpPixel(input, bits, x);
        for (size_t c = 0; c < channels; ++c) output[channels * x + c] = fields[c].Extract(pixel);
      }
    }
    FS_RETURN_IF_ERROR(builder.WriteRow(header.GetImageRow(y), row.data()));
  }
  return absl::OkStatus();
}

// Decodes RLE4 and RLE8. Skipped pixels take palette entry 0, and runs are clipped to the row.
class BmpRunLengthReader {
 public:
  BmpRunLengthReader(const BmpHeader& header, RasterBuilder& builder)
      : header_(header), builder_(builder), input_(header.pixel_data), row_(header.width) {}

  absl::Status Read() {
    constexpr int kEndOfLine = 0, kEndOfBitmap = 1, kDelta = 2;
    builder_.Start(PixelFormat::kRgb);
    while (y_ < header_.height) {
      uint8_t code[2];
      if (ConsumeBytes(input_, code, 2) < 2) {
        // The final end-of-line and end-of-bitmap codes hold no pixels.
        const bool complete = y_ + 1 == header_.height && x_ == header_.width;
        return complete ? MoveTo(0, header_.height) : MakeTruncatedBmpError();
      }
      if (code[0] > 0) {
        for (int i = 0; i < code[0]; ++i) AppendPixel(GetIndex(code[1], i));
      } else if (code[1] == kEndOfLine || code[1] == kEndOfBitmap) {
        FS_RETURN_IF_ERROR(MoveTo(0, code[1] == kEndOfLine ? y_ + 1 : header_.height));
      } else if (code[1] == kDelta) {
        if (ConsumeBytes(input_, code, 2) < 2) return MakeTruncatedBmpError();
        FS_RETURN_IF_ERROR(MoveTo(x_ + code[0], y_ + code[1]));
      } else {
        FS_RETURN_IF_ERROR(ReadLiteralPixels(code[1]));
      }
    }
    return absl::OkStatus();
  }

 private:
  // Returns the palette index of a run's pixel `i` from the byte that holds it.
  int GetIndex(uint8_t byte, int i) const {
    if (header_.bits_per_pixel == 8) return byte;
    return i % 2 == 0 ? byte >> 4 : byte & 15;
  }

  void AppendPixel(int index) {
    if (x_ < header_.width) row_[x_++] = header_.palette[index];
  }

  absl::Status ReadLiteralPixels(int pixel_count) {
    const size_t byte_count = (pixel_count * header_.bits_per_pixel + 7) / 8;
    if (input_.size() < byte_count) return MakeTruncatedBmpError();
    for (int i = 0; i < pixel_count; ++i)
      AppendPixel(GetIndex(input_[i * header_.bits_per_pixel / 8], i));
    input_.remove_prefix(std::min(byte_count + byte_count % 2, input_.size()));
    return absl::OkStatus();
  }

  // Skips forward to column `x` of stored row `y`, and writes the rows that this completes.
  absl::Status MoveTo(int64_t x, int64_t y) {
    for (; y_ < std::min(y, header_.height); ++y_, x_ = 0) {
      while (x_ < header_.width) AppendPixel(0);
      FS_RETURN_IF_ERROR(builder_.WriteRow(header_.GetImageRow(y_),
                                           reinterpret_cast<const uint8_t*>(row_.data())));
    }
    while (x_ < std::min(x, header_.width)) AppendPixel(0);
    return absl::OkStatus();
  }

  const BmpHeader& header_;
  RasterBuilder& builder_;
  std::string_view input_;
  std::vector<std::array<uint8_t, 3>> row_;
  int64_t x_ = 0;
  int64_t y_ = 0;
};

}  // namespace

absl::Status DecodeBmp(std::string_view file, RasterBuilder& builder) {
  FS_ASSIGN_OR_RETURN(const BmpHeader header, ParseBmpHeader(file));
  FS_RETURN_IF_ERROR(builder.SetSize(header.width, header.height));
  builder.AddDecoderBytes(5 * header.width);  // One RGBA row and one grey row.
  if (builder.header_only()) return absl::OkStatus();
  if (header.compression == BmpCompression::kRle8 || header.compression == BmpCompression::kRle4) {
    return BmpRunLengthReader(header, builder).Read();
  }
  return ReadUncompressedBmp(header, builder);
}

}  // namespace facespace
