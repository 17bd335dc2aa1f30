// The detector on photos of people outside its training set. The figures in docs/images.md are what
// these tests print.

#include <cstdio>
#include <functional>
#include <map>

#include "core/image/transform.h"
#include "core/locate/face_frame.h"
#include "core/locate/quality.h"
#include "tests/core/locate/public_photos.h"
#include "tests/core/locate/scenes.h"
#include "tests/support/files.h"

namespace facespace {
namespace {

std::optional<FoundFace> FindFaceAt(const GreyImage& photo, const SimilarityTransform& frame) {
  for (const FoundFace& face : FindPhotoFaces({photo})) {
    if (ComputeIou(face.box, GetBoundingBox(frame)) > 0.4) return face;
  }
  return std::nullopt;
}

// Prints and returns the percentage of `files` that pass `test`.
double MeasurePercent(std::string_view label, const Paths& files,
                      const std::function<bool(const GreyImage&)>& test) {
  const auto passed =
      std::ranges::count_if(files, [&](const auto& file) { return test(LoadImage(file)); });
  const double percent = 100.0 * passed / files.size();
  std::printf("%s: %.1f%% of %zu\n", std::string(label).c_str(), percent, files.size());
  return percent;
}

TEST(Lfw, DetectsFacesAndLandmarks) {
  REQUIRE_DATA("lfw");
  const std::map<std::filesystem::path, Landmarks> labels = ReadLfwLandmarks();
  const Paths photos = ListHeldOutPhotos();
  auto path = photos.begin();
  std::vector<float> errors;
  const auto is_found = [&](const GreyImage& photo) {
    const std::optional<FoundFace> face = FindFaceAt(photo, kLfwFrame);
    const auto label = labels.find(*path++);
    if (face && label != labels.end())
      errors.push_back(LandmarkError(*face->landmarks, label->second));
    return face.has_value();
  };
  EXPECT_GE(MeasurePercent("found", photos, is_found), 98);
  std::ranges::sort(errors);
  const float median = errors.at(errors.size() / 2);
  const float percentile_99 = errors[errors.size() * 99 / 100];
  std::printf("landmark error: median %.3f, 99th percentile %.3f\n", median, percentile_99);
  EXPECT_LT(median, 0.035);
  EXPECT_LT(percentile_99, 0.12);
}

TEST(Lfw, TiltedSmallAndCutOffFacesAreFound) {
  REQUIRE_DATA("lfw");
  const Paths photos = ListHeldOutPhotos(2);
  float angle = 0.349F;
  const auto tilted = [&](const GreyImage& photo) {
    const Complex rotation = std::polar(1.0F, angle = -angle);
    const SimilarityTransform to_photo{rotation, kLfwFrame.shift * (1.0F - rotation)};
    return FindFaceAt(Warp(photo, to_photo, {250, 250}), kLfwFrame).has_value();
  };
  EXPECT_GE(MeasurePercent("tilted by 20 degrees", photos, tilted), 95);
  int shift = 0;
  const auto small = [&](const GreyImage& photo) {
    GreyImage both = MakeBlankImage({350, 250});
    Paste(photo, 0, 0, both);
    shift = (shift + 7) % 150;
    Paste(Resize(photo, {98, 98}), 252, shift, both);
    const SimilarityTransform translation{1, Complex(252, shift)};
    return FindFaceAt(both, translation * MakeScalingTransform(98.0F / 250) * kLfwFrame)
        .has_value();
  };
  EXPECT_GE(MeasurePercent("40 pixels, beside a large face", photos, small), 95);
  const auto truncated = [&](const GreyImage& photo) {
    return FindFaceAt(CropImage(photo, {90, 95, 160, 155}),
                      SimilarityTransform{1, {-90, -95}} * kLfwFrame)
        .has_value();
  };
  EXPECT_GE(MeasurePercent("cut by two edges", photos, truncated), 95);
}

TEST(Studio, EachTightCropHasOneFace) {
  for (const auto& [set, min_percent] : {std::pair{"orl", 100},
                                         {"yale", 100},
                                         {"yaleb/subset1", 99},
                                         {"yaleb/subset2", 99},
                                         {"yaleb/subset3", 95}}) {
    REQUIRE_DATA(set);
    const auto has_one = [](const GreyImage& photo) { return FindPhotoFaces({photo}).size() == 1; };
    EXPECT_GE(MeasurePercent(set, ListImageFiles(set), has_one), min_percent);
  }
}

TEST(Nonface, NoFaceIsFound) {
  for (const char* set : {"nonface", "formats/no-face"}) {
    REQUIRE_DATA(set);
    for (const auto& file : ListImageFiles(set))
      EXPECT_TRUE(FindPhotoFaces({LoadImage(file)}).empty()) << file;
  }
}

TEST(SameFace, EveryFormatGivesTheSameLandmarksUpright) {
  REQUIRE_DATA("formats");
  const FoundFace reference =
      FindPhotoFaces({ReadImageFile(GetDataPath("formats/same-face/reference.png"))}).at(0);
  for (const auto& file : ListImageFiles("formats/same-face")) {
    const std::vector<FoundFace> faces = FindPhotoFaces({ReadImageFile(file)});
    ASSERT_EQ(faces.size(), 1) << file;
    // The phone photo shows the portrait elsewhere, so compare with its own full decoding.
    const bool reduced = file.filename() == "phone-12-megapixel.jpg";
    const FoundFace expected = reduced ? FindPhotoFaces({LoadImage(file)}).at(0) : reference;
    EXPECT_LT(LandmarkError(*faces[0].landmarks, *expected.landmarks), 0.02) << file;
    EXPECT_TRUE(FindPhotoFaces({ReadImageFile(file), faces[0].box}).at(0).crop == faces[0].crop)
        << file;
  }
}

// Whether the central face of an LFW photo, at any scale, has `issue`.
bool HasIssue(QualityIssue issue, const GreyImage& photo) {
  const Box box = GetBoundingBox(MakeScalingTransform(photo.width / 250.0F) * kLfwFrame);
  const Size size{photo.width, photo.height};
  return std::ranges::contains(AssessQuality(FindPhotoFaces({photo, box}).at(0), size), issue);
}

TEST(Lfw, ReportsQualityIssuesOnlyForDegradedFaces) {
  REQUIRE_DATA("lfw");
  const Paths photos = ListHeldOutPhotos(8);
  using enum QualityIssue;
  for (const auto& [issue, name] : {std::pair{kTooSmall, "too small"},
                                    {kBlurred, "blurred"},
                                    {kDark, "dark"},
                                    {kTurnedAway, "turned away"}}) {
    EXPECT_LE(MeasurePercent(Cat("as taken, ", name), photos, std::bind_front(HasIssue, issue)), 5);
  }
  const auto measure_recall = [&](std::string_view label, QualityIssue issue, const auto& degrade) {
    return MeasurePercent(label, photos,
                          [&](const GreyImage& photo) { return HasIssue(issue, degrade(photo)); });
  };
  EXPECT_GE(
      measure_recall("shrunk", kTooSmall, [](auto& photo) { return Resize(photo, {98, 98}); }), 90);
  EXPECT_GE(measure_recall("defocused", kBlurred, [](auto& photo) { return Defocus(photo, 9); }),
            90);
  EXPECT_GE(measure_recall("shaken", kBlurred,
                           [](auto& photo) { return ApplyMotionBlur(photo, 9, true); }),
            90);
  EXPECT_GE(measure_recall("dimmed", kDark, [](auto& photo) { return Dim(photo, 4); }), 90);
}

}  // namespace
}  // namespace facespace
