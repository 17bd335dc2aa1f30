#include "core/gallery/track.h"

#include <array>

#include "gtest/gtest.h"
#include "tests/core/gallery/synthetic_gallery.h"

namespace facespace {
namespace {

// Shows one face at a fixed position.
TrackedFace ShowFace(FaceTracker& tracker, const Gallery& gallery, std::span<const float> face,
                     double time_seconds = 0, const Criteria& criteria = {}) {
  const std::array faces{ObservedFace{{10, 10, 50, 50}, face}};
  return tracker.Update(gallery, faces, criteria, time_seconds).at(0);
}

TEST(FaceTracker, HoldsTheRateForWholeTracksWhereSingleFramesDoNot) {
  SyntheticPopulation population({64, Metric::kCosine}, 0.6F);
  GalleryWriter writer = population.MakeWriter();
  population.Enroll(writer, 30, 1);
  const auto gallery = writer.Publish();
  const Criteria criteria{.false_match_rate = 0.1};
  int named_track_count = 0;
  int named_in_any_frame_count = 0;
  for (int impostor = 0; impostor < 200; ++impostor) {
    const auto person = population.MakePerson();
    FaceTracker tracker;
    bool is_track_named = false;
    bool is_frame_named = false;
    for (int frame = 0; frame < 200; ++frame) {
      const auto face = population.MakeFace(person);
      is_track_named |= ShowFace(tracker, *gallery, face, 0, criteria).decision.match.has_value();
      is_frame_named |= gallery->Identify(face, criteria).match.has_value();
    }
    named_track_count += is_track_named ? 1 : 0;
    named_in_any_frame_count += is_frame_named ? 1 : 0;
  }
  EXPECT_LE(named_track_count, 20);
  EXPECT_GT(named_in_any_frame_count, 40);
}

class FaceTrackerTest : public testing::Test {
 protected:
  SyntheticPopulation population_{{64, Metric::kCosine}, 0.3F};
  GalleryWriter writer_ = population_.MakeWriter();
  std::vector<SyntheticPopulation::Vector> members_ = population_.Enroll(writer_, 10, 1);
  std::shared_ptr<const Gallery> gallery_ = writer_.Publish();
  FaceTracker tracker_;
};

TEST_F(FaceTrackerTest, StartsATrackForAnotherFaceAtTheSamePosition) {
  const auto show = [&](const SyntheticPopulation::Vector& person) {
    const TrackedFace result = ShowFace(tracker_, *gallery_, population_.MakeFace(person));
    return std::pair<int, int>(result.track_id, GetMatchedSubject(result.decision));
  };
  for (int i = 0; i < 20; ++i) EXPECT_EQ(show(members_[0]), std::pair(1, 1));
  const auto impostor = population_.MakePerson();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(show(impostor), std::pair(2, 0));
  EXPECT_EQ(show(members_[1]), std::pair(3, 2));
  EXPECT_EQ(show(members_[0]), std::pair(1, 1));

  writer_.Remove(1, 1000);
  gallery_ = writer_.Publish();
  EXPECT_EQ(show(members_[0]), std::pair(1, 0));
}

// The head turns until the face resembles the earlier frames, but no longer the enrolled photo.
TEST_F(FaceTrackerTest, CarriesANameThroughUnmatchedFramesUntilTheTimeout) {
  const auto pose = population_.MakePerson();
  const auto turn = [&](float amount) {
    auto face = members_[0];
    for (size_t i = 0; i < face.size(); ++i) face[i] += amount * pose[i];
    return face;
  };
  EXPECT_EQ(GetMatchedSubject(ShowFace(tracker_, *gallery_, turn(0.7F)).decision), 1);
  ASSERT_FALSE(gallery_->Identify(turn(6), {}).match);
  for (int second = 1; second <= 8; ++second) {
    const TrackedFace result = ShowFace(tracker_, *gallery_, turn(6), second);
    EXPECT_EQ(result.track_id, 1);
    EXPECT_EQ(result.decision.match.has_value(), second <= FaceTracker::kNameTimeoutSeconds);
  }
}

}  // namespace
}  // namespace facespace
