#include "core/image/codec.h"

#include <random>

#include "core/image/transform.h"
#include "proto/limits.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using std::string_literals::operator""s;

TEST(Codec, RoundTripsPngPixelsAndNote) {
  std::mt19937 random(1);
  for (int i = 0; i < 20; ++i) {
    GreyImage image = MakeBlankImage({1 + i * 13, 200 - i * 10});
    for (uint8_t& pixel : image.pixels) pixel = random() % (1 + 13 * i);
    const std::string note = i % 3 == 0 ? "" : Cat("note ", i);
    const DecodedImage decoded =
        ValueOrThrow(DecodeReduced(EncodePng(image, {.compress = i % 2 == 0, .note = note}), 0));
    EXPECT_EQ(decoded.image, image);
    EXPECT_EQ(decoded.note, note);
  }
}

TEST(Codec, PgmOfAnyDepthSpansTheSameRange) {
  const GreyImage expected{3, 1, {0, 85, 255}};
  for (const std::string& file :
       {"P5\n# a comment\n3 1\n255\n\x00\x55\xff"s, "P5 3 1 15\n\x00\x05\x0f"s,
        "P5 3 1 1023\n\x00\x00\x01\x55\x03\xff"s, "P5 3 1 65535\n\x00\x00\x55\x00\xff\xff"s,
        "P2 3 1 3\n0 1 3\n"s, "P3 3 1 3\n0 0 0 1 1 1 3 3 3\n"s}) {
    EXPECT_EQ(ValueOrThrow(DecodeImage(file)), expected) << file;
  }
}

TEST(Codec, RejectsInvalidPgm) {
  for (const char* file : {"P5", "P5 3", "P5 x 1 255\nabc", "P5 3 1 0\nabc", "P5 3 1 255\nab",
                           "P2 3 1 9\n1 2 ", "P2 2 1 9\n1 10\n", "P5 3 1 1023\nabcd"}) {
    EXPECT_TRUE(FailsWith(DecodeImage(file), v1::IMAGE_DAMAGED, "PGM")) << file;
  }
}

TEST(Codec, LimitsAreCheckedBeforeDecoding) {
  EXPECT_TRUE(FailsWith(DecodeImage("P5 12001 10000 255\n"), v1::IMAGE_TOO_LARGE, "120 mega"));
  EXPECT_TRUE(FailsWith(DecodeImage("P5 12000 10000 255\n"), v1::IMAGE_DAMAGED));
  EXPECT_TRUE(
      FailsWith(DecodeImage(std::string(kMaxImageBytes + 1, 'x')), v1::IMAGE_TOO_LARGE, "32 MiB"));
}

TEST(Codec, NamesUnsupportedFormats) {
  for (const auto& [file, name] : {std::pair{"\0\0\0\x18"s + "ftypcrx ", "camera raw"},
                                   {"II*\0\x10\0\0\0CR\2\0"s, "camera raw"},
                                   {"IIRO\x08\0\0\0"s, "camera raw"},
                                   {"IIU\0\x18\0\0\0"s, "camera raw"},
                                   {"FUJIFILMCCD-RAW 0201", "camera raw"},
                                   {"\xff\xd8\xff\xf7", "JPEG-LS"},
                                   {"%PDF-1.7", "PDF"},
                                   {"<svg xmlns=", "SVG"},
                                   {"<?xml version", "SVG"},
                                   {"<!doctype html>", "HTML"},
                                   {"\0\0\0\x18"s + "ftypisom", "video"},
                                   {"hello", "not in a known"}}) {
    EXPECT_TRUE(FailsWith(DecodeImage(file), v1::IMAGE_FORMAT_UNSUPPORTED, name));
  }
}

}  // namespace
}  // namespace facespace
