#include "core/image/raster.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using Bytes = std::vector<uint8_t>;

struct BmpFields {
  int info_bytes = 40;
  int width = 3;
  int height = 2;
  int bits_per_pixel = 8;
  int compression = 0;
  std::vector<uint32_t> masks{};
  int palette_size = 0;  // Entry i is the grey level 10 * i + 5.
};

std::string MakeBmp(const BmpFields& fields, const Bytes& pixel_data) {
  std::string file = "BM";
  const auto append = [&](int64_t value, int size) {
    for (int i = 0; i < size; ++i) file += static_cast<char>(value >> 8 * i);
  };
  const bool is_core = fields.info_bytes == 12;
  file.resize(14);
  append(fields.info_bytes, 4);
  append(fields.width, is_core ? 2 : 4);
  append(fields.height, is_core ? 2 : 4);
  append(1, 2);
  append(fields.bits_per_pixel, 2);
  if (!is_core) {
    append(fields.compression, 4);
    file.resize(46);
    append(fields.palette_size, 8);
    for (const uint32_t mask : fields.masks) append(mask, 4);
    file.resize(std::max<size_t>(file.size(), 14 + fields.info_bytes));
  }
  for (int i = 0; i < fields.palette_size; ++i) append((10 * i + 5) * 0x010101, is_core ? 3 : 4);
  file[10] = static_cast<char>(file.size());
  file[11] = static_cast<char>(file.size() >> 8);
  file.append_range(pixel_data);
  return file;
}

Bytes DecodeBmpPixels(const BmpFields& fields, const Bytes& pixel_data, bool grey = true) {
  return ValueOrThrow(DecodeRaster(MakeBmp(fields, pixel_data), {.grey = grey})).pixels;
}

TEST(Bmp, DecodesPalettesOfEveryDepthWithEveryHeader) {
  const Bytes expected = {5, 15, 15, 15, 5, 15};
  for (const int info_bytes : {12, 40, 52, 56, 64, 108, 124}) {
    for (const auto& [bits, data] : {std::pair{1, Bytes{0xa0, 0, 0, 0, 0x60, 0, 0, 0}},
                                     {2, {0x44, 0, 0, 0, 0x14, 0, 0, 0}},
                                     {4, {0x10, 0x10, 0, 0, 0x01, 0x10, 0, 0}},
                                     {8, {1, 0, 1, 0, 0, 1, 1, 0}}}) {
      EXPECT_EQ(DecodeBmpPixels(
                    {.info_bytes = info_bytes, .bits_per_pixel = bits, .palette_size = 2}, data),
                expected)
          << info_bytes << " " << bits;
    }
  }
  EXPECT_EQ(DecodeBmpPixels({.height = -2, .palette_size = 2}, {0, 1, 1, 0, 1, 0, 1, 0}), expected);
}

TEST(Bmp, DecodesTrueColourWithOrWithoutAColourTable) {
  for (const int palette_size : {0, 1, 256}) {
    const auto decode = [&](BmpFields fields, const Bytes& data) {
      fields.width = 2;
      fields.height = 1;
      fields.palette_size = palette_size;
      return DecodeBmpPixels(fields, data, /*grey=*/false);
    };
    const Bytes expected = {255, 0, 0, 0, 0, 132};
    EXPECT_EQ(decode({.bits_per_pixel = 24}, {0, 0, 255, 132, 0, 0, 0, 0}), expected);
    EXPECT_EQ(decode({.bits_per_pixel = 32}, {0, 0, 255, 0, 132, 0, 0, 0}), expected);
    EXPECT_EQ(decode({.bits_per_pixel = 16}, {0, 0x7c, 16, 0}), expected);
    EXPECT_EQ(decode({.bits_per_pixel = 16, .compression = 3, .masks = {0xf800, 0x7e0, 0x1f}},
                     {0, 0xf8, 16, 0}),
              expected);
    EXPECT_EQ(
        decode({.bits_per_pixel = 32, .compression = 3, .masks = {0x3ff00000, 0xffc00, 0x3ff}},
               {0, 0, 0xf0, 0x3f, 0x10, 2, 0, 0}),
        expected);
    EXPECT_EQ(decode({.info_bytes = 124,
                      .bits_per_pixel = 32,
                      .compression = 3,
                      .masks = {0xff, 0xff00, 0xff0000, 0xff000000}},
                     {255, 0, 0, 255, 9, 9, 9, 0}),
              (Bytes{255, 0, 0, 255, 255, 255}));
  }
}

TEST(Bmp, DecodesRunsLiteralsAndDeltas) {
  const Bytes expected = {5, 5, 5, 25, 25, 5, 5, 5, 5, 5, 15, 15, 35, 25, 15};
  EXPECT_EQ(DecodeBmpPixels({.width = 5, .height = 3, .compression = 1, .palette_size = 4},
                            {2, 1, 0, 3, 3, 2, 1, 0, 0, 0, 0, 2, 3, 1, 2, 2, 0, 1}),
            expected);
  EXPECT_EQ(DecodeBmpPixels(
                {.width = 5, .height = 3, .bits_per_pixel = 4, .compression = 2, .palette_size = 4},
                {2, 0x11, 0, 3, 0x32, 0x10, 0, 0, 0, 2, 3, 1, 2, 0x22, 0, 1}),
            expected);
}

TEST(Bmp, ClipsRunsAndAcceptsAMissingEndCode) {
  EXPECT_EQ(DecodeBmpPixels({.compression = 1, .palette_size = 4}, {255, 1, 0, 0, 4, 2}),
            (Bytes{25, 25, 25, 15, 15, 15}));
}

TEST(Bmp, RejectsEveryTruncationOfThePixelData) {
  for (const std::string& file :
       {MakeBmp({.compression = 1, .palette_size = 4}, {0, 3, 1, 2, 3, 0, 0, 0, 1, 1, 2, 2}),
        MakeBmp({.width = 4, .palette_size = 4}, Bytes(8, 1))}) {
    EXPECT_TRUE(DecodeImage(file).ok());
    for (size_t size = 2; size < file.size(); ++size) {
      EXPECT_TRUE(FailsWith(DecodeImage(file.substr(0, size)), v1::IMAGE_DAMAGED, "BMP")) << size;
    }
  }
}

TEST(Bmp, ReportsEmbeddedJpegAsUnsupported) {
  EXPECT_TRUE(FailsWith(DecodeImage(MakeBmp({.bits_per_pixel = 0, .compression = 4}, {0xff, 0xd8})),
                        v1::IMAGE_FORMAT_UNSUPPORTED, "compression 4"));
}

}  // namespace
}  // namespace facespace
