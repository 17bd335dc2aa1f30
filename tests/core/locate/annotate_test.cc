#include "core/locate/annotate.h"

#include <climits>

#include "core/image/raster.h"
#include "core/image/transform.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(Annotate, ConvertsLabelsToShortAscii) {
  EXPECT_EQ(ToAsciiLabel("Zoë Чехова"), "Zoe Cehova");
  EXPECT_EQ(ToAsciiLabel("李雷"), "li lei");
  EXPECT_EQ(ToAsciiLabel("a\n\xff🙂"), "a???");
  EXPECT_EQ(ToAsciiLabel(std::string(100'000, 'x')), std::string(37, 'x') + "...");
}

TEST(Annotate, DrawsOnlyBoxesAndLabels) {
  const std::vector<Annotation> annotations{{{20, 20, 60, 60}, "Zoë", true},
                                            {{120, 20, 60, 60}, "", false},
                                            {{INT_MAX, INT_MIN, INT_MAX, -1}, "outside"}};
  const Raster drawn = ValueOrThrow(DecodeRaster(
      ValueOrThrow(AnnotateImage(EncodePng(MakeBlankImage({200, 120}, 99)), annotations)),
      {.grey = false}));
  const auto get_pixel = [&](int x, int y) {
    const uint8_t* pixel = &drawn.pixels[3 * (200 * y + x)];
    return std::array<int, 3>{pixel[0], pixel[1], pixel[2]};
  };
  EXPECT_EQ(get_pixel(50, 50), (std::array{99, 99, 99}));
  EXPECT_GT(get_pixel(20, 50)[1], get_pixel(20, 50)[0]);
  EXPECT_GT(get_pixel(120, 50)[0], get_pixel(120, 50)[1]);
  EXPECT_EQ(get_pixel(21, 92), get_pixel(20, 50));
  EXPECT_EQ(get_pixel(121, 92), get_pixel(50, 50));
  // Only the label's text is black.
  EXPECT_GT(std::ranges::count(drawn.pixels, 0), 3 * 30);
  EXPECT_TRUE(FailsWith(AnnotateImage("", annotations), v1::IMAGE_EMPTY));
}

}  // namespace
}  // namespace facespace
