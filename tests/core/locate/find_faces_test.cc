#include "core/locate/find_faces.h"

#include <climits>

#include "core/base/parallel.h"
#include "core/image/transform.h"
#include "core/locate/face_detector.h"
#include "core/locate/face_frame.h"
#include "core/train/synthetic/rng.h"
#include "tests/core/locate/scenes.h"

namespace facespace {
namespace {

// A large face on the left, a small one in the middle and a medium one on the right.
GreyImage MakeThreeFacePhoto() {
  GreyImage photo = RenderPattern(0, {700, 300});
  Paste(RenderStudioFace(1, {250, 300}).image, 0, 0, photo);
  Paste(RenderStudioFace(2, {90, 108}).image, 300, 100, photo);
  Paste(RenderStudioFace(3, {160, 192}).image, 500, 50, photo);
  return photo;
}

TEST(FindFaces, LocatesLandmarksAtAnyScaleRotationAndPosition) {
  Rng rng{1};
  for (int person = 0; person < 30; ++person) {
    const RenderedFace face = RenderStudioFace(person);
    const float side = rng.NextUniform(42, 220);
    const Size size{static_cast<int>(rng.NextUniform(240, 900)), 260};
    const SimilarityTransform frame{std::polar(side, rng.NextUniform(-0.4F, 0.4F)),
                                    {rng.NextUniform(side / 2, size.width - side / 2),
                                     rng.NextUniform(side / 2, size.height - side / 2)}};
    const SimilarityTransform to_face = FitFaceFrame(face.landmarks) * frame.Inverse();
    const std::vector<FoundFace> faces = FindPhotoFaces({Warp(face.image, to_face, size)});
    ASSERT_EQ(faces.size(), 1) << person;
    EXPECT_LT(LandmarkError(*faces[0].landmarks, to_face.Inverse()(face.landmarks)), 0.08)
        << person;
    EXPECT_GT(faces[0].confidence, 0.5);
  }
}

TEST(FindFaces, ReturnsFacesLargestFirstAndSupportsEachChoice) {
  const FoundFaces found = ValueOrThrow(FindFaces(InputKind::kPhoto, {MakeThreeFacePhoto()}));
  ASSERT_EQ(found.faces.size(), 3);
  EXPECT_LT(found.faces[0].box.x, 250);
  EXPECT_GT(found.faces[1].box.x, 500);
  EXPECT_EQ(ValueOrThrow(ChooseFace(found, FaceChoice::kLargest)).box, found.faces[0].box);
  EXPECT_EQ(ValueOrThrow(ChooseFace(found, FaceChoice::kCentral)).box, found.faces[2].box);
  EXPECT_TRUE(FailsWith(ChooseFace(found, FaceChoice::kOnly), v1::SEVERAL_FACES,
                        Cat(found.faces[2].box.x, ",", found.faces[2].box.y)));
  EXPECT_TRUE(FailsWith(ChooseFace({}, FaceChoice::kLargest), v1::NO_FACE));
}

TEST(FindFaces, SelectsTheFaceInATightOrLooseBox) {
  const GreyImage photo = MakeThreeFacePhoto();
  for (const FoundFace& face : FindPhotoFaces({photo})) {
    for (const int margin : {-face.box.width / 6, 0, face.box.width / 2}) {
      const Box box{face.box.x - margin, face.box.y - margin, face.box.width + 2 * margin,
                    face.box.height + 2 * margin};
      const std::vector<FoundFace> selected = FindPhotoFaces({photo, box});
      ASSERT_EQ(selected.size(), 1);
      EXPECT_EQ(selected[0].box, face.box);
      EXPECT_EQ(selected[0].crop, face.crop);
    }
  }
}

TEST(FindFaces, DetectsAFaceBelowTheMinimumSizeInABox) {
  const RenderedFace face = RenderStudioFace(4, {60, 72});
  GreyImage photo = MakeBlankImage({2000, 2000}, 120);
  Paste(face.image, 0, 0, photo);
  EXPECT_TRUE(FindPhotoFaces({photo}).empty());
  const FoundFace selected = FindPhotoFaces({photo, face.head}).at(0);
  EXPECT_LT(LandmarkError(*selected.landmarks, face.landmarks), 0.1);
  EXPECT_GT(selected.confidence, 0.5);
  EXPECT_EQ(FindPhotoFaces({photo, selected.box}).at(0).crop, selected.crop);
}

TEST(FindFaces, SearchesDownToTheRequestedSize) {
  GreyImage photo = MakeBlankImage({1600, 1400}, 120);
  Paste(RenderStudioFace(4, {40, 48}).image, 0, 0, photo);
  Paste(RenderStudioFace(5).image, 900, 700, photo);
  const auto count_faces = [&](int min_face_px) {
    return FindPhotoFaces({.image = photo, .min_face_px = min_face_px}).size();
  };
  EXPECT_EQ(count_faces(0), 1);
  EXPECT_EQ(count_faces(20), 2);
  EXPECT_EQ(count_faces(300), 0);
  EXPECT_EQ(count_faces(INT_MAX), 0);
  for (const int invalid_px : {-1, 15}) {
    EXPECT_TRUE(FailsWith(FindFaces(InputKind::kPhoto, {.image = photo, .min_face_px = invalid_px}),
                          v1::INVALID_REQUEST, "min_face_size"));
  }
}

TEST(FindFaces, ReturnsALowConfidenceCropForAnEmptyBox) {
  for (const Box& box : {Box{20, 20, 100, 100}, Box{5, 5, 1, 1}, Box{0, 9, INT_MAX, 2}}) {
    const FoundFace face = FindPhotoFaces({RenderPattern(1, {200, 200}), box}).at(0);
    EXPECT_LE(face.confidence, 0.5);
    EXPECT_EQ(face.crop.image.width, kCropSize.width);
  }
}

TEST(FindFaces, KeepsGivenEyesInEitherOrder) {
  const RenderedFace face = RenderStudioFace(5);
  const auto [left, right] = GetEyeCentres(face.landmarks);
  for (const std::array<Point, 2>& eyes : {std::array{left, right}, std::array{right, left}}) {
    const Landmarks found = *FindPhotoFaces({.image = face.image, .eyes = eyes}).at(0).landmarks;
    EXPECT_NEAR(GetEyeCentres(found)[0].x, left.x, 0.01);
    EXPECT_NEAR(GetEyeCentres(found)[1].y, right.y, 0.01);
    EXPECT_LT(LandmarkError(found, face.landmarks), 0.06);
  }
}

TEST(FindFaces, RejectsInvalidHintsAndPixels) {
  const GreyImage photo = MakeBlankImage({100, 80});
  const auto is_rejected = [](ImageInput input, std::string_view message) {
    return FailsWith(FindFaces(InputKind::kPhoto, std::move(input)), v1::INVALID_REQUEST, message);
  };
  for (const Box& box : {Box{100, 0, 9, 9}, Box{9, 9, -5, 5}, Box{INT_MAX, 0, INT_MAX, 9}}) {
    EXPECT_TRUE(is_rejected({photo, box}, "100x80"));
  }
  for (const Point eye : {Point{100, 9}, Point{NAN, 9}, Point{9, INFINITY}}) {
    EXPECT_TRUE(is_rejected({.image = photo, .eyes = {{{{9, 9}, eye}}}}, "outside"));
  }
  EXPECT_TRUE(is_rejected({.image = photo, .eyes = {{{{9, 9}, {9, 10}}}}}, "apart"));
  EXPECT_TRUE(is_rejected({GreyImage{4, 4, {1, 2}}}, "width times height"));
}

TEST(FindFaces, FindsNoFaceInBlankOrPatternImages) {
  int number = 0;
  for (const Size size : {Size{1, 1}, {2, 500}, {70'000, 1}, {40'000, 17}, {15, 15}, {33, 47}}) {
    EXPECT_TRUE(FindPhotoFaces({MakeBlankImage(size, 40 * ++number)}).empty());
  }
  for (int i = 0; i < 40; ++i) {
    EXPECT_TRUE(FindPhotoFaces({RenderPattern(i, {60 + 9 * i, 300 - 5 * i})}).empty()) << i;
  }
}

TEST(FindFaces, RoundTripsASerializedCrop) {
  const Crop crop = FindPhotoFaces({RenderStudioFace(6).image}).at(0).crop;
  EXPECT_NEAR(GetEyeCentres(*crop.landmarks)[1].x, kCropEyes[1].x, 0.01);
  const std::string file = SerializeCrop(crop);
  EXPECT_EQ(ValueOrThrow(ParseCrop(file)), crop);
  EXPECT_EQ(FindPhotoFaces({file}).at(0).crop, crop);
}

TEST(FindFaces, CropsAndDownscalesAlignedInput) {
  const GreyImage image = RenderPattern(3, {1024, 100});
  const auto crop = [&](std::optional<Box> box) {
    return ValueOrThrow(FindFaces(InputKind::kAligned, {image, box})).faces.at(0).crop;
  };
  EXPECT_EQ(crop({}), Crop(Resize(image, {512, 50}), std::nullopt));
  EXPECT_EQ(crop(Box{1000, 10, 99, 20}).image, CropImage(image, {1000, 10, 24, 20}));
}

// Reports one face at a fixed frame, and records the range that it was asked to search.
class FakeDetector final : public FaceDetector {
 public:
  static constexpr SimilarityTransform kFrame{40, {60, 30}};

  absl::StatusOr<std::vector<Detection>> Detect(
      const Pyramid& photo, const SearchRange& range,
      const CancellationToken& /*cancellation*/) const override {
    last_range = range;
    return std::vector{FitFace(photo, kFrame)};
  }
  Detection FitFace(const Pyramid& /*photo*/, const SimilarityTransform& frame) const override {
    return {3, frame(kMeanLandmarks), frame};
  }
  Detection RefineLandmarks(const Pyramid& photo, const SimilarityTransform& frame) const override {
    return FitFace(photo, frame);
  }
  float ComputeConfidence(float log_odds) const override { return log_odds / 4; }

  mutable SearchRange last_range{};
};

TEST(FindFaces, CropsTheFacesOfAnotherDetector) {
  const GreyImage photo = RenderPattern(0, {200, 100});
  const FoundFaces found = ValueOrThrow(FindFaces(InputKind::kPhoto, {photo}, FakeDetector()));
  ASSERT_EQ(found.faces.size(), 1);
  EXPECT_EQ(found.faces[0].box, (Box{40, 10, 40, 40}));
  EXPECT_EQ(found.faces[0].confidence, 0.75);
  EXPECT_EQ(found.faces[0].crop, CropPhoto(photo, FakeDetector::kFrame(kMeanLandmarks)));
}

TEST(FindFaces, BoundsTheSearchInAnElongatedImage) {
  const FakeDetector detector;
  for (const std::optional<Box> box : {std::optional<Box>(), {{0, 0, 400'000, 64}}}) {
    ValueOrThrow(FindFaces(InputKind::kPhoto, {MakeBlankImage({400'000, 64}), box}, detector));
    EXPECT_GT(detector.last_range.min_face_px, 50);
  }
  ValueOrThrow(FindFaces(InputKind::kPhoto, {MakeBlankImage({16'000, 1000})}, detector));
  EXPECT_EQ(detector.last_range.min_face_px, 40);
}

TEST(FindFaces, StopsAtAnyPollWithTheTokensError) {
  const std::string file = EncodePng(MakeThreeFacePhoto());
  int poll_count = 0;
  int cancelled_poll = INT_MAX;
  const CancellationToken token([&] {
    return ++poll_count < cancelled_poll ? absl::OkStatus() : absl::CancelledError("stop");
  });
  EXPECT_EQ(FindPhotoFaces({.image = file, .cancellation = token}).size(), 3);
  const int total_poll_count = poll_count;
  EXPECT_GT(total_poll_count, 50);
  for (cancelled_poll = total_poll_count; cancelled_poll > 0; cancelled_poll -= 3) {
    poll_count = 0;
    EXPECT_EQ(FindFaces(InputKind::kPhoto, {.image = file, .cancellation = token}).status(),
              absl::CancelledError("stop"));
    EXPECT_EQ(poll_count, cancelled_poll);
  }
}

TEST(FindFaces, ReportsFullSizeCoordinatesForADownscaledPng) {
  GreyImage photo = MakeBlankImage({5003, 5001}, 120);
  Paste(Resize(RenderStudioFace(7).image, {800, 960}), 4100, 3900, photo);
  const FoundFace expected = FindPhotoFaces({photo}).at(0);
  const FoundFace face = FindPhotoFaces({EncodePng(photo)}).at(0);
  EXPECT_LT(LandmarkError(*face.landmarks, *expected.landmarks), 0.02);
}

TEST(FindFaces, IsDeterministicAcrossThreads) {
  const GreyImage photo = MakeThreeFacePhoto();
  const Crop expected = FindPhotoFaces({photo}).at(2).crop;
  ParallelFor(16, [&](size_t) { EXPECT_EQ(FindPhotoFaces({photo}).at(2).crop, expected); }, 4);
}

}  // namespace
}  // namespace facespace
