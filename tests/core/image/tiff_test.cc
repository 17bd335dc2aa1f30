#include <tiffio.h>

#include <functional>

#include "core/base/file.h"
#include "proto/limits.h"
#include "tests/core/image/encoders.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// Little-endian and big-endian, as classic TIFF and as BigTIFF.
constexpr const char* kTiffModes[] = {"wl", "wb", "wl8", "wb8"};

std::string EncodeTiff(const char* mode, const std::function<void(TIFF*)>& write) {
  const TempDir directory;
  TIFF* tiff = TIFFOpen((directory / "image.tif").c_str(), mode);
  write(tiff);
  TIFFClose(tiff);
  return ValueOrThrow(ReadFile(directory / "image.tif", kMaxImageBytes));
}

// Writes one directory. Other fields must be set first.
void WriteTiffPage(TIFF* tiff, GreyImage image, int photometric = PHOTOMETRIC_MINISBLACK) {
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric);
  for (int y = 0; y < image.height; ++y)
    TIFFWriteScanline(tiff, &image.pixels[y * image.width], y, 0);
  TIFFWriteDirectory(tiff);
}

// A thumbnail, then the full image in a SubIFD, as in NEF and DNG, or on the next page.
std::string EncodeTiffWithThumbnail(const char* mode, bool use_sub_ifd, int photometric) {
  return EncodeTiff(mode, [&](TIFF* tiff) {
    const toff_t offsets[1] = {};
    if (use_sub_ifd) TIFFSetField(tiff, TIFFTAG_SUBIFD, 1, offsets);
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
    WriteTiffPage(tiff, ToGrey(MakeColourImage({16, 12})));
    WriteTiffPage(tiff, ToGrey(MakeColourImage({160, 120})), photometric);
  });
}

TEST(Tiff, DecodesTheFullPageAfterAThumbnail) {
  for (const char* mode : kTiffModes) {
    const std::string file =
        EncodeTiffWithThumbnail(mode, /*use_sub_ifd=*/false, PHOTOMETRIC_MINISBLACK);
    EXPECT_EQ(ValueOrThrow(DecodeImage(file)), ToGrey(MakeColourImage({160, 120}))) << mode;
  }
}

TEST(Tiff, RejectsSensorDataAndTheRawLayoutAsCameraRaw) {
  constexpr int kLinearRaw = 34892;
  for (const char* mode : kTiffModes) {
    for (const auto& [use_sub_ifd, photometric] : {std::pair{true, PHOTOMETRIC_CFA},
                                                   {true, PHOTOMETRIC_MINISBLACK},
                                                   {false, PHOTOMETRIC_CFA},
                                                   {false, kLinearRaw}}) {
      EXPECT_TRUE(FailsWith(DecodeImage(EncodeTiffWithThumbnail(mode, use_sub_ifd, photometric)),
                            v1::IMAGE_FORMAT_UNSUPPORTED, "camera raw"))
          << mode;
    }
  }
}

TEST(Tiff, RejectsAnyDngAsCameraRaw) {
  const std::string file = EncodeTiff("w", [](TIFF* tiff) {
    const uint8_t version[] = {1, 4, 0, 0};
    TIFFSetField(tiff, TIFFTAG_DNGVERSION, version);
    WriteTiffPage(tiff, ToGrey(MakeColourImage({16, 12})));
  });
  EXPECT_TRUE(FailsWith(DecodeImage(file), v1::IMAGE_FORMAT_UNSUPPORTED, "camera raw"));
}

TEST(Tiff, DecodesStripsOfAnyHeight) {
  const GreyImage image = ToGrey(MakeColourImage({333, 401}));
  for (const int rows_per_strip : {1, 7, 100, 401, 1000}) {
    const std::string file = EncodeTiff("w", [&](TIFF* tiff) {
      TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
      TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, rows_per_strip);
      WriteTiffPage(tiff, image);
    });
    EXPECT_EQ(ValueOrThrow(DecodeImage(file)), image) << rows_per_strip;
  }
}

}  // namespace
}  // namespace facespace
