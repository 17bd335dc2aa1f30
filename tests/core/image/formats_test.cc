// The public sample files.

#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/image/transform.h"
#include "proto/limits.h"
#include "tests/core/image/encoders.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

std::string ReadSample(const std::filesystem::path& name) {
  return ValueOrThrow(ReadFile(GetDataPath("formats") / name, kMaxImageBytes));
}

TEST(Formats, DecodesEveryEncodingOfAPortraitToTheSameImage) {
  REQUIRE_DATA("formats");
  const GreyImage reference = ValueOrThrow(DecodeImage(ReadSample("same-face/reference.png")));
  int compared = 0;
  for (const auto& file : std::filesystem::directory_iterator(GetDataPath("formats/same-face"))) {
    if (file.path().filename() == "phone-12-megapixel.jpg") continue;
    SCOPED_TRACE(file.path());
    const GreyImage image = ValueOrThrow(DecodeImage(ReadSample(file.path())));
    ASSERT_EQ(image.width, reference.width);
    // Downscaling averages out a palette's dithering.
    EXPECT_LT(ComputeMeanDifference(Resize(image, {64, 72}), Resize(reference, {64, 72})), 3);
    ++compared;
  }
  EXPECT_EQ(compared, 23);
}

TEST(Formats, PeeksTheSizeOfEveryFormat) {
  REQUIRE_DATA("formats");
  for (const auto& file : std::filesystem::directory_iterator(GetDataPath("formats/same-face"))) {
    const std::string bytes = ReadSample(file.path());
    const Size peeked = ValueOrThrow(PeekImageSize(bytes));
    const Size size = ValueOrThrow(DecodeReduced(bytes, 1)).full_size;
    EXPECT_EQ(std::minmax(peeked.width, peeked.height), std::minmax(size.width, size.height))
        << file.path();
  }
  EXPECT_TRUE(PeekImageSize(ReadSample("refuse/cut-short.jpg")).ok());
  EXPECT_TRUE(
      FailsWith(PeekImageSize(ReadSample("refuse/400-megapixel.png")), v1::IMAGE_TOO_LARGE));
  EXPECT_TRUE(FailsWith(PeekImageSize(""), v1::IMAGE_EMPTY));
}

TEST(Formats, DownscalesJpegOnlyToTheMinimumSide) {
  REQUIRE_DATA("formats");
  const std::string bytes = ReadSample("same-face/phone-12-megapixel.jpg");
  const GreyImage full = ValueOrThrow(DecodeImage(bytes));
  const DecodedImage quarter = ValueOrThrow(DecodeReduced(bytes, 756));
  EXPECT_EQ(quarter.full_size, (Size{3024, 4032}));
  ASSERT_EQ(quarter.image.width, 756);
  EXPECT_LT(ComputeMeanDifference(quarter.image, Resize(full, {756, 1008})), 1);
  EXPECT_EQ(ValueOrThrow(DecodeReduced(bytes, 757)).image.width, 1512);
}

TEST(Formats, RejectsTruncatedFiles) {
  REQUIRE_DATA("formats");
  for (const char* name : {"baseline.jpg", "progressive.jpg", "reference.png", "lossy.webp",
                           "phone.heic", "palette.gif", "grey.bmp", "lzw.tif", "grey.pgm"}) {
    const std::string bytes = ReadSample(std::filesystem::path("same-face") / name);
    for (const int percent : {1, 10, 50, 90, 99}) {
      EXPECT_TRUE(FailsWith(DecodeImage(bytes.substr(0, bytes.size() * percent / 100)),
                            v1::IMAGE_DAMAGED, "cut short"))
          << name << " at " << percent << "%";
    }
  }
}

TEST(Formats, ErrorsNameTheCause) {
  REQUIRE_DATA("formats");
  const auto decode = [](const char* name) {
    return DecodeImage(ReadSample(Cat("refuse/", name)));
  };
  EXPECT_TRUE(FailsWith(decode("400-megapixel.png"), v1::IMAGE_TOO_LARGE, "20000x20000"));
  EXPECT_TRUE(FailsWith(decode("cut-short.jpg"), v1::IMAGE_DAMAGED, "JPEG"));
  EXPECT_TRUE(FailsWith(decode("cut-short.png"), v1::IMAGE_DAMAGED, "PNG"));
  EXPECT_TRUE(FailsWith(decode("empty.jpg"), v1::IMAGE_EMPTY, "empty"));
  EXPECT_TRUE(FailsWith(decode("web-page.jpg"), v1::IMAGE_FORMAT_UNSUPPORTED, "HTML"));
}

TEST(Formats, DecodesReportedFilesAndRejectsCameraRaw) {
  REQUIRE_DATA("formats/reported");
  int decoded = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(GetDataPath("formats/reported/match"))) {
    EXPECT_EQ(DecodeImage(ReadSample(file.path())).status(), absl::OkStatus()) << file.path();
    ++decoded;
  }
  EXPECT_GE(decoded, 9);
  EXPECT_TRUE(FailsWith(DecodeImage(ReadSample("reported/refuse/raw-layout.nef")),
                        v1::IMAGE_FORMAT_UNSUPPORTED, "camera raw"));
}

TEST(Formats, DecodesPngSuiteWithAndWithoutInterlacing) {
  REQUIRE_DATA("formats");
  int decoded = 0;
  for (const auto& file : std::filesystem::directory_iterator(GetDataPath("formats/pngsuite"))) {
    if (file.path().extension() != ".png") continue;
    SCOPED_TRACE(file.path());
    const GreyImage image = ValueOrThrow(DecodeImage(ReadSample(file.path())));
    ++decoded;
    const std::string name = file.path().filename();
    if (name.starts_with("basi")) {
      EXPECT_EQ(image, ValueOrThrow(DecodeImage(ReadSample("pngsuite/basn" + name.substr(4)))));
    }
  }
  EXPECT_GT(decoded, 150);
}

}  // namespace
}  // namespace facespace
