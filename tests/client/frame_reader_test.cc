#include "client/cli/frame_reader.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "core/base/file.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;

std::string MakeJpegSegment(char marker, const std::string& payload) {
  return "\xFF"s + marker + '\0' + static_cast<char>(payload.size() + 2) + payload;
}

// Has an Exif thumbnail's markers, a stuffed byte and a restart marker before its own EOI.
std::string MakeJpeg(const std::string& scan_data, const std::string& segments = "") {
  return "\xFF\xD8" + MakeJpegSegment('\xE1', "Exif\xFF\xD8\xFF\xD9") + segments +
         MakeJpegSegment('\xDA', "scan") + scan_data + "\xFF\x00\xFF\xD0\xFF\xD9"s;
}

std::vector<std::string> SplitFrames(const std::string& bytes, size_t expected_skipped_bytes = 0) {
  const TempDir directory;
  ValueOrThrow(WriteFileAtomically(directory / "stream", bytes));
  FrameReader reader(directory / "stream");
  std::vector<std::string> frames;
  while (const auto frame = ValueOrThrow(reader.ReadFrame())) frames.push_back(*frame);
  EXPECT_EQ(reader.skipped_bytes(), expected_skipped_bytes);
  return frames;
}

TEST(FrameReader, SplitsAStreamOfEachFormat) {
  for (const std::string& image :
       {MakeJpeg("a"), MakeJpeg(std::string(200'000, 'a')),
        "\x89PNG\r\n\x1A\n\0\0\0\4tEXtIENDcrc_\0\0\0\0IENDcrc_"s, "P5\n# 9 9\n2 2\n255\nP5P5"s,
        "P6 1 1 65535\nrrggbb"s, "RIFF\6\0\0\0WEBPxy"s, "BM\x8\0\0\0xy"s}) {
    EXPECT_THAT(SplitFrames(image), ElementsAre(image));
    EXPECT_THAT(SplitFrames(Cat(image, image, image)), ElementsAre(image, image, image));
  }
}

TEST(FrameReader, OtherInputIsOneFrame) {
  for (const std::string& bytes :
       {""s, "GIF89a" + MakeJpeg("a"), "BM\3\0\0\0wrong size"s, "\xFF\xD8\xFF"s}) {
    EXPECT_THAT(SplitFrames(bytes), ElementsAre(bytes));
  }
}

TEST(FrameReader, ResynchronisesAfterPaddingTrailersAndAMissingEndMarker) {
  const std::string jpeg = MakeJpeg("a");
  const std::string unterminated = jpeg.substr(0, jpeg.size() - 2);
  EXPECT_THAT(SplitFrames(jpeg + "\0\0\r\n"s + unterminated + jpeg + "trailer" + jpeg, 7),
              ElementsAre(jpeg, unterminated, jpeg, jpeg));
}

TEST(FrameReader, SkipsTheAuxiliaryImagesOfAPhonePhoto) {
  const std::string gain_map = MakeJpeg("gain map");
  const std::string photo =
      MakeJpeg("a", MakeJpegSegment('\xE2', "MPF\0MM\0\0\0"s + static_cast<char>(gain_map.size())));
  EXPECT_THAT(SplitFrames(photo + gain_map + photo + MakeJpeg("b")),
              ElementsAre(photo, photo, MakeJpeg("b")));
}

TEST(FrameReader, ReturnsAFrameBeforeThePipeCloses) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const std::string jpeg = MakeJpeg("a");
  ASSERT_EQ(write(ends[1], jpeg.data(), jpeg.size()), std::ssize(jpeg));
  FrameReader reader(Cat("/dev/fd/", ends[0]));
  EXPECT_EQ(ValueOrThrow(reader.ReadFrame()), jpeg);
  for (const int descriptor : ends) close(descriptor);
  EXPECT_EQ(ValueOrThrow(reader.ReadFrame()), std::nullopt);
}

TEST(FrameReader, ReportsAMissingFileAndAnOversizedFrame) {
  EXPECT_TRUE(FailsWith(FrameReader("/absent").ReadFrame(), v1::FILE_NOT_FOUND));
  EXPECT_TRUE(FailsWith(FrameReader("/dev/zero").ReadFrame(), v1::IMAGE_TOO_LARGE));
}

}  // namespace
}  // namespace facespace
