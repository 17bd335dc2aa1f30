#include "core/locate/tracker.h"

#include <random>

#include "gmock/gmock.h"

namespace facespace {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Tracker, FacesThatPassEachOtherKeepTheirIds) {
  std::mt19937 random(1);
  const auto jitter = [&] { return static_cast<int>(random() % 7) - 3; };
  Tracker tracker;
  for (int frame = 0; frame < 40; ++frame) {
    std::vector<Box> boxes{{20 * frame + jitter(), 100 + jitter(), 60, 60},
                           {800 - 20 * frame + jitter(), 110 + jitter(), 60, 60}};
    std::vector<int64_t> ids{1, 2};
    if (frame > 0 && random() % 2 == 0) {
      std::swap(boxes[0], boxes[1]);
      std::swap(ids[0], ids[1]);
    }
    EXPECT_EQ(tracker.Update(boxes, frame / 10.0).track_ids, ids) << frame;
  }
}

TEST(Tracker, GapsCountTimeAndNotFrames) {
  Tracker tracker;
  const std::vector<Box> face{{10, 10, 50, 50}};
  tracker.Update(face, 0);
  for (int i = 0; i < 100; ++i) EXPECT_THAT(tracker.Update({}, i / 100.0).ended, IsEmpty());
  EXPECT_THAT(tracker.Update(face, 1).track_ids, ElementsAre(1));
  const TrackedFrame later = tracker.Update(face, 1.1 + Tracker::kTimeoutSeconds);
  EXPECT_THAT(later.track_ids, ElementsAre(2));
  EXPECT_THAT(later.ended, ElementsAre(1));
}

TEST(Tracker, BoundsIdleTracksWhenTheClockStandsStill) {
  Tracker tracker;
  size_t ended_count = 0;
  for (int i = 0; i < 1000; ++i) {
    const auto reject = [](int64_t, size_t) { return false; };
    ended_count += tracker.Update({{{10, 10, 50, 50}}}, 0, reject).ended.size();
  }
  EXPECT_GE(ended_count, 998 - Tracker::kMaxIdleTracks);
}

TEST(Tracker, ABoxFarAwayOrOfAnotherSizeStartsATrack) {
  Tracker tracker;
  tracker.Update({{{100, 100, 50, 50}}}, 0);
  EXPECT_THAT(tracker.Update({{{200, 100, 50, 50}, {50, 50, 150, 150}}}, 0.1).track_ids,
              ElementsAre(2, 3));
}

}  // namespace
}  // namespace facespace
