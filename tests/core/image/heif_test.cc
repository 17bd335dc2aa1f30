#include "core/image/orientation.h"
#include "tests/core/image/encoders.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

void ExpectHeifRoundTrip(Size size, const HeifOptions& options) {
  SCOPED_TRACE(Cat("codec ", static_cast<int>(options.codec), ", ", size.width, "x", size.height));
  Raster image = MakeColourImage(size);
  const std::string file = EncodeHeif(image, options);
  ValueOrThrow(ApplyOrientation(options.orientation, {}, image));
  EXPECT_LT(ComputeMeanDifference(ValueOrThrow(DecodeImage(file)), ToGrey(image)), 3);
  EXPECT_EQ(ValueOrThrow(PeekImageSize(file)), image.size);
  EXPECT_TRUE(FailsWith(DecodeImage(file.substr(0, file.size() - 10)), v1::IMAGE_DAMAGED));
}

TEST(Heif, DecodesSizesThatTheEncoderPads) {
  for (const heif_compression_format codec : {heif_compression_HEVC, heif_compression_AV1}) {
    for (const Size size : {Size{30, 40}, {101, 67}, {250, 250}, {500, 500}, {1080, 1350}}) {
      ExpectHeifRoundTrip(size, {.codec = codec});
    }
    ExpectHeifRoundTrip({130, 70}, {.codec = codec, .bit_depth = 10});
  }
}

TEST(Heif, DecodesGridsWhoseTilesOverhang) {
  ExpectHeifRoundTrip({300, 200}, {.tile_px = 128});
  ExpectHeifRoundTrip({100, 90}, {.tile_px = 512});
  ExpectHeifRoundTrip({300, 200}, {.codec = heif_compression_AV1, .tile_px = 128});
}

TEST(Heif, AppliesEveryOrientation) {
  for (int orientation = 2; orientation <= 8; ++orientation) {
    ExpectHeifRoundTrip({150, 100}, {.orientation = static_cast<heif_orientation>(orientation)});
  }
}

}  // namespace
}  // namespace facespace
