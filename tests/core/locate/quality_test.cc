#include "core/locate/quality.h"

#include "core/image/transform.h"
#include "tests/core/locate/scenes.h"

namespace facespace {
namespace {

std::vector<QualityIssue> FindIssues(InputKind kind, const GreyImage& image) {
  return AssessQuality(ValueOrThrow(FindFaces(kind, {image})).faces.at(0),
                       {image.width, image.height});
}

TEST(Quality, EachFaultGivesItsOwnReason) {
  using enum QualityIssue;
  using Issues = std::vector<QualityIssue>;
  for (int person = 0; person < 4; ++person) {
    SCOPED_TRACE(person);
    const GreyImage good = RenderFace(person, {.size = {200, 240}}).image;
    for (const InputKind kind : {InputKind::kPhoto, InputKind::kAligned}) {
      EXPECT_EQ(FindIssues(kind, good), Issues{});
      EXPECT_EQ(FindIssues(kind, Dim(good, 6)), Issues{kDark});
    }
    EXPECT_EQ(FindIssues(InputKind::kPhoto, Defocus(good, 13)), Issues{kBlurred});
    EXPECT_EQ(FindIssues(InputKind::kPhoto, Resize(good, {60, 72})), Issues{kTooSmall});
    EXPECT_EQ(FindIssues(InputKind::kAligned, Resize(good, {10, 12})), Issues{kTooSmall});
    EXPECT_EQ(FindIssues(InputKind::kPhoto, CropImage(good, {0, 0, 200, 165})), Issues{kCutOff});
    const auto turned = [&](float yaw_deg) {
      return FindIssues(InputKind::kPhoto,
                        RenderFace(person, {.size = {200, 240}, .yaw_deg = yaw_deg}).image);
    };
    EXPECT_EQ(turned(25), Issues{});
    EXPECT_EQ(turned(40), Issues{kTurnedAway});
  }
}

}  // namespace
}  // namespace facespace
