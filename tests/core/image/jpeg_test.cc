#include <random>

#include "tests/core/image/encoders.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

const JpegOptions kHuffmanJpegVariants[] = {{},
                                            {.optimize_huffman = true},
                                            {.restart_interval = 2},
                                            {.progressive = true},
                                            {.progressive = true, .restart_interval = 3},
                                            {.scan_per_component = true}};

TEST(Jpeg, DecodesWithoutAnEndMarkerAndIgnoresAnyTrailer) {
  using std::string_literals::operator""s;
  std::mt19937 random(1);
  std::string noise(5000, 0);
  std::ranges::generate(noise, std::ref(random));
  for (const Size size : {Size{1, 1}, {50, 37}, {640, 480}}) {
    for (const JpegOptions& options : kHuffmanJpegVariants) {
      const std::string file = EncodeJpeg(MakeColourImage(size), options);
      const GreyImage expected = ValueOrThrow(DecodeImage(file));
      EXPECT_LT(ComputeMeanDifference(expected, ToGrey(MakeColourImage(size))), 2);
      for (const std::string& trailer :
           {""s, "\xff"s, "\0"s, "SEFT trailer"s, std::string(4096, '\0'),
            std::string(4096, '\xff'), noise, file}) {
        EXPECT_EQ(ValueOrThrow(DecodeImage(file.substr(0, file.size() - 2) + trailer)), expected);
        EXPECT_EQ(ValueOrThrow(DecodeImage(file + trailer)), expected);
      }
    }
  }
}

TEST(Jpeg, RejectsEveryTruncationOfThePixelData) {
  for (const JpegOptions& options : kHuffmanJpegVariants) {
    const std::string file = EncodeJpeg(MakeColourImage({50, 37}), options);
    // An encoder may end on a byte of padding bits, which is 0xff and so is followed by a zero.
    const size_t data_end = file.size() - (file[file.size() - 4] == '\xff' ? 3 : 2);
    for (size_t size = 4; size < data_end; ++size) {
      ASSERT_TRUE(FailsWith(DecodeImage(file.substr(0, size)), v1::IMAGE_DAMAGED, "cut short"))
          << size << " of " << file.size();
    }
  }
}

TEST(Jpeg, RejectsATruncatedFileThatIsPaddedToItsLength) {
  for (const JpegOptions& options : kHuffmanJpegVariants) {
    const std::string file = EncodeJpeg(MakeColourImage({640, 480}), options);
    for (const int percent : {20, 60, 95}) {
      for (const size_t padded_size : {file.size(), 100 * file.size()}) {
        std::string padded = file.substr(0, file.size() * percent / 100);
        padded.resize(padded_size);
        EXPECT_TRUE(FailsWith(DecodeImage(padded), v1::IMAGE_DAMAGED)) << percent;
      }
    }
  }
}

TEST(Jpeg, RequiresTheEndMarkerForArithmeticCoding) {
  const Raster image = MakeColourImage({200, 150});
  const std::string file = EncodeJpeg(image, {.arithmetic = true});
  EXPECT_LT(ComputeMeanDifference(ValueOrThrow(DecodeImage(file)), ToGrey(image)), 2);
  EXPECT_TRUE(FailsWith(DecodeImage(file.substr(0, file.size() - 50)), v1::IMAGE_DAMAGED));
}

TEST(Jpeg, ReportsOtherCodingProcessesAsUnsupported) {
  std::string file = EncodeJpeg(MakeColourImage({16, 16}));
  const size_t frame_header = file.find("\xff\xc0");
  file[frame_header + 4] = 12;  // The sample precision.
  EXPECT_TRUE(FailsWith(DecodeImage(file), v1::IMAGE_FORMAT_UNSUPPORTED, "12-bit"));
  file[frame_header + 1] = '\xc3';
  EXPECT_TRUE(FailsWith(DecodeImage(file), v1::IMAGE_FORMAT_UNSUPPORTED, "lossless"));
}

}  // namespace
}  // namespace facespace
