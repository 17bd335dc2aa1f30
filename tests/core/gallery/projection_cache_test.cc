#include "core/gallery/projection_cache.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "core/train/synthetic/render.h"
#include "gtest/gtest.h"
#include "proto/limits.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

FoundFace RenderFoundFace(int person, float shift_px = 0) {
  const RenderedFace face = RenderFace(person, {.size = {200, 240}, .shift_px = {shift_px, 0}});
  return {face.head, face.landmarks, 1, CropPhoto(face.image, face.landmarks)};
}

class ProjectionCacheTest : public testing::Test {
 protected:
  // Returns the number of the call, from 1, that projected the weights which `face` gets.
  int ShowFace(const FoundFace& face, double time_seconds) {
    const auto project = [&](std::span<const Crop* const> crops) {
      Projection projection;
      projection.weights = {static_cast<float>(++call_count_)};
      projection.is_occluded = is_occluded_;
      return std::vector<Projection>(crops.size(), projection);
    };
    return cache_.ProjectFrame(std::array{&face}, time_seconds, project).at(0).weights.at(0);
  }

  ProjectionCache cache_;
  int call_count_ = 0;
  bool is_occluded_ = false;
};

TEST_F(ProjectionCacheTest, ProjectsAMovingFaceOnceASecondIfNamedAndMoreOftenIfNot) {
  for (int frame = 0; frame < 16; ++frame) {
    EXPECT_EQ(ShowFace(RenderFoundFace(1, frame), frame / 8.0), 1 + frame / 8);
    cache_.MarkNamed(0);
  }
  for (int frame = 0; frame < 8; ++frame) {
    EXPECT_EQ(ShowFace(RenderFoundFace(1, frame), 2 + frame / 8.0), 3 + frame / 2);
  }
}

TEST_F(ProjectionCacheTest, ProjectsAnotherPersonAtTheSamePositionAtOnce) {
  for (int person = 1; person <= 40; ++person) {
    EXPECT_EQ(ShowFace(RenderFoundFace(person), 0), person);
    cache_.MarkNamed(0);
  }
}

TEST_F(ProjectionCacheTest, ProjectsBeforeACrossFadeIsHalfway) {
  const FoundFace first = RenderFoundFace(1);
  const FoundFace second = RenderFoundFace(2);
  FoundFace blend = first;
  for (int percent = 0; percent < 50; ++percent) {
    for (size_t i = 0; i < blend.crop.image.pixels.size(); ++i) {
      blend.crop.image.pixels[i] =
          (first.crop.image.pixels[i] * (100 - percent) + second.crop.image.pixels[i] * percent) /
          100;
    }
    ShowFace(blend, 0);
  }
  EXPECT_GT(call_count_, 1);
}

TEST_F(ProjectionCacheTest, ReusesNothingForACoveredFaceOrAnAlignedImageOrAfterClear) {
  FoundFace face = RenderFoundFace(1);
  ShowFace(face, 0);
  cache_.Clear();
  is_occluded_ = true;
  EXPECT_EQ(ShowFace(face, 0), 2);
  is_occluded_ = false;
  EXPECT_EQ(ShowFace(face, 0), 3);
  face.crop.landmarks.reset();
  EXPECT_EQ(ShowFace(face, 0), 4);
  EXPECT_EQ(ShowFace(face, 0), 5);
}

// The threshold was chosen without this set, whose people share a studio and its poses.
TEST(PictureSignature, KeepsTheDifferentPeopleOfFeiFarApart) {
  REQUIRE_DATA("fei");
  std::vector<std::pair<std::filesystem::path, std::vector<float>>> signatures;
  float max_similarity = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(GetDataPath("fei"))) {
    if (!file.is_regular_file()) continue;
    const std::string bytes = ValueOrThrow(ReadFile(file.path(), kMaxImageBytes));
    const FoundFaces found = ValueOrThrow(FindFaces(InputKind::kPhoto, {std::string_view(bytes)}));
    if (found.faces.empty()) continue;
    const std::vector<float> signature = ComputePictureSignature(found.faces[0].crop);
    for (const auto& [person, other] : signatures) {
      if (person == file.path().parent_path()) continue;
      max_similarity = std::max(max_similarity, std::transform_reduce(other.begin(), other.end(),
                                                                      signature.begin(), 0.0F));
    }
    signatures.emplace_back(file.path().parent_path(), signature);
  }
  std::cout << "highest similarity of " << signatures.size() << " photos: " << max_similarity
            << '\n';
  EXPECT_GT(signatures.size(), 400);
  EXPECT_LT(max_similarity, ProjectionCache::kMinSignatureSimilarity - 0.1F);
}

}  // namespace
}  // namespace facespace
