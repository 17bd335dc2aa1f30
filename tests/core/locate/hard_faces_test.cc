// Masked, rotated and small faces of people outside the detector's training set. The figures in
// docs/images.md are what these tests print.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/locate/built_in_detector.h"
#include "core/locate/face_frame.h"
#include "core/train/detector/painting.h"
#include "tests/core/locate/public_photos.h"
#include "tests/core/locate/scenes.h"

namespace facespace {
namespace {

// A face counts as found only if its landmarks are this close, in eye spacings.
constexpr float kMaxLandmarkError = 0.2F;

struct LabelledPhoto {
  GreyImage image;
  Landmarks landmarks;
};

using Alteration = std::function<LabelledPhoto(LabelledPhoto, Rng&)>;

std::vector<LabelledPhoto> LoadLfwPhotos() {
  const auto labels = ReadLfwLandmarks();
  std::vector<LabelledPhoto> photos;
  for (const auto& path : ListHeldOutPhotos(8)) {
    if (labels.contains(path)) photos.push_back({LoadImage(path), labels.at(path)});
  }
  return photos;
}

// FEI has no labels, so the reference is the detector's result for the unaltered photo.
std::vector<LabelledPhoto> LoadFeiPhotos() {
  std::vector<LabelledPhoto> photos;
  const Paths files = ListImageFiles("fei");
  for (size_t i = 0; i < files.size(); i += 3) {
    GreyImage image = LoadImage(files[i]);
    const std::vector<FoundFace> faces = FindPhotoFaces({image});
    if (!faces.empty()) photos.push_back({std::move(image), *faces[0].landmarks});
  }
  return photos;
}

// Paints a flat polygon, independently of the masks that the detector is trained on.
LabelledPhoto PaintPolygonMask(LabelledPhoto photo, Rng& rng) {
  const SimilarityTransform frame = FitFaceFrame(photo.landmarks);
  const float top = rng.NextUniform(-0.1F, 0.03F);
  std::vector<cv::Point> outline;
  for (const Point point : {Point{-0.45F, top + 0.04F},
                            {0, top},
                            {0.45F, top + 0.04F},
                            {0.4F, 0.36F},
                            {0.17F, 0.58F},
                            {-0.17F, 0.58F},
                            {-0.4F, 0.36F}}) {
    outline.emplace_back(frame(point).x, frame(point).y);
  }
  cv::fillConvexPoly(View(photo.image), outline, rng.NextUniform(20, 240));
  return photo;
}

// Rotates about the face, in a random direction.
Alteration MakeRotation(float degrees) {
  return [degrees](const LabelledPhoto& photo, Rng& rng) {
    const float angle =
        degrees * std::numbers::pi_v<float> / (rng.NextBernoulli(0.5F) ? 180 : -180);
    const Complex rotation = std::polar(1.0F, angle);
    const SimilarityTransform to_photo{rotation,
                                       FitFaceFrame(photo.landmarks).shift * (1.0F - rotation)};
    return LabelledPhoto{Warp(photo.image, to_photo, {photo.image.width, photo.image.height}),
                         to_photo.Inverse()(photo.landmarks)};
  };
}

// Pastes a square of 2.4 face sides around the face, which gets `face_px` pixels, at (`x`, `y`).
Landmarks PasteScaledFace(const LabelledPhoto& photo, float face_px, int x, int y,
                          GreyImage& canvas) {
  const SimilarityTransform frame = FitFaceFrame(photo.landmarks);
  const int side = 2.4F * face_px;
  const float scale = frame.scale() / face_px;
  const SimilarityTransform to_photo{scale, frame.shift - scale * Complex(side, side) / 2.0F};
  Paste(Warp(photo.image, to_photo, {side, side}), x, y, canvas);
  return (SimilarityTransform{1, Complex(x, y)} * to_photo.Inverse())(photo.landmarks);
}

float FindLandmarkError(const std::vector<FoundFace>& faces, const Landmarks& truth) {
  float error = HUGE_VALF;
  for (const FoundFace& face : faces)
    error = std::min(error, LandmarkError(*face.landmarks, truth));
  return error;
}

void ExpectFacesFound(const std::string& label, std::vector<float> errors, double min_percent) {
  std::ranges::sort(errors);
  const double percent = 100.0 *
                         (std::ranges::lower_bound(errors, kMaxLandmarkError) - errors.begin()) /
                         errors.size();
  const float median = errors.at(errors.size() / 2);
  std::printf("%s: %.1f%% of %zu, median landmark error %.3f\n", label.c_str(), percent,
              errors.size(), median);
  EXPECT_GE(percent, min_percent) << label;
  EXPECT_LT(median, 0.08) << label;
}

void ExpectAlteredFacesFound(const std::string& set, const std::vector<LabelledPhoto>& photos) {
  const auto measure = [&](const char* label, const Alteration& alter, int min_face_px = 0) {
    Rng rng{1};
    std::vector<float> errors;
    for (const LabelledPhoto& photo : photos) {
      const LabelledPhoto altered = alter(photo, rng);
      errors.push_back(FindLandmarkError(
          FindPhotoFaces({.image = altered.image, .min_face_px = min_face_px}), altered.landmarks));
    }
    ExpectFacesFound(Cat(set, ", ", label), errors, 90);
  };
  measure("masked", PaintPolygonMask);
  measure("tilted by 45 degrees", MakeRotation(45));
  measure("tilted by 60 degrees", MakeRotation(60));
  measure("sideways", MakeRotation(90));
  measure("upside down", MakeRotation(180));
  const auto shrink = [](const LabelledPhoto& photo, Rng& rng) {
    LabelledPhoto small{MakeBlankImage({160, 120}, 120), {}};
    const int x = rng.NextUniform(0, 100);
    small.landmarks = PasteScaledFace(photo, 24, x, rng.NextUniform(0, 60), small.image);
    return small;
  };
  measure("24 pixels", shrink, 24);
}

TEST(HardFaces, AreFoundInLfw) {
  REQUIRE_DATA("lfw");
  ExpectAlteredFacesFound("LFW", LoadLfwPhotos());
}

TEST(HardFaces, AreFoundInFei) {
  REQUIRE_DATA("fei");
  ExpectAlteredFacesFound("FEI", LoadFeiPhotos());
}

TEST(HardFaces, AreFoundTogetherAt64PixelsIn4k) {
  REQUIRE_DATA("lfw");
  const std::vector<LabelledPhoto> photos = LoadLfwPhotos();
  const Alteration alterations[] = {MakeRotation(0), PaintPolygonMask, MakeRotation(60),
                                    MakeRotation(180)};
  GreyImage frame = MakeBlankImage({3840, 2160}, 120);
  Rng rng{2};
  std::vector<Landmarks> truths(240);
  for (int i = 0; i < std::ssize(truths); ++i) {
    truths[i] = PasteScaledFace(alterations[i % 4](photos.at(i), rng), 64, i % 20 * 191,
                                i / 20 * 179, frame);
  }
  const std::vector<FoundFace> faces = FindPhotoFaces({frame});
  std::vector<float> errors;
  errors.reserve(truths.size());
  for (const Landmarks& truth : truths) errors.push_back(FindLandmarkError(faces, truth));
  ExpectFacesFound("upright, masked, tilted and upside down in one 4K frame", errors, 90);
  for (size_t i = 0; i < faces.size(); i += 60) {
    EXPECT_TRUE(FindPhotoFaces({frame, faces[i].box}).at(0).crop == faces[i].crop) << i;
  }
}

// Stored galleries and the stock model's calibration depend on these landmarks.
TEST(OrdinaryFaces, KeepTheUprightCascadesLandmarks) {
  REQUIRE_DATA("lfw");
  const std::vector<LabelledPhoto> photos = LoadLfwPhotos();
  const auto same_count = std::ranges::count_if(photos, [](const LabelledPhoto& photo) {
    const FoundFaces upright =
        ValueOrThrow(FindFaces(InputKind::kPhoto, {photo.image}, BuiltInDetector::Get().upright()));
    return FindLandmarkError(FindPhotoFaces({photo.image}), photo.landmarks) ==
           FindLandmarkError(upright.faces, photo.landmarks);
  });
  std::printf("unchanged landmarks: %td of %zu\n", same_count, photos.size());
  EXPECT_GE(same_count, 0.99 * photos.size());
}

TEST(Cartoons, AreNotFaces) {
  Rng rng{5};
  int found_count = 0;
  for (int i = 0; i < 100; ++i) {
    GreyImage drawing = MakeBlankImage({200, 200}, 255);
    DrawCartoonFace({rng.NextUniform(50, 130), {100, 104}}, rng, drawing);
    found_count += FindPhotoFaces({drawing}).size();
  }
  EXPECT_LE(found_count, 1);
}

}  // namespace
}  // namespace facespace
