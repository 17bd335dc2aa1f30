#include "server/state/snapshot.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "tests/service/messages.h"

namespace facespace {
namespace {

Snapshot MakeSnapshot() {
  Snapshot snapshot;
  snapshot.Put(v1::GalleryRecord(Proto("id: 1 name: 'staff' last_learned: 4")));
  snapshot.Put(v1::SubjectRecord(Proto("id: 1 gallery: 1 name: 'Ada'")));
  snapshot.Put(v1::SubjectRecord(Proto("id: 2 gallery: 1 name: 'Unknown person 4' learned: true")));
  snapshot.Put(v1::FaceRecord(Proto("id: 7 gallery: 1 subject: 1 has_crop: true")));
  snapshot.Put(v1::FaceRecord(Proto("id: 5 gallery: 1 subject: 1")));
  return snapshot;
}

TEST(Snapshot, ACopyIsIndependent) {
  const Snapshot original = MakeSnapshot();
  Snapshot copy = original;
  copy.EraseFace(1, 1, 5);
  copy.Put(v1::SubjectRecord(Proto("id: 1 gallery: 1 name: 'Grace'")));
  EXPECT_EQ(copy.galleries.Find(1)->subjects.FindId("Ada"), 0);
  EXPECT_EQ(copy.galleries.Find(1)->subjects.FindId("Grace"), 1);
  EXPECT_EQ(copy.FindFace(1, 1, 5), nullptr);
  EXPECT_EQ(original.galleries.Find(1)->subjects.FindId("Ada"), 1);
  EXPECT_NE(original.FindFace(1, 1, 5), nullptr);
}

TEST(Snapshot, CountsFollowEachChange) {
  Snapshot snapshot = MakeSnapshot();
  const auto get_counts = [&] {
    const GalleryEntry& gallery = *snapshot.galleries.Find(1);
    return std::vector{gallery.face_count, gallery.cropless_count, gallery.learned_count};
  };
  EXPECT_THAT(get_counts(), testing::ElementsAre(2, 1, 1));
  EXPECT_EQ(snapshot.FindSubject(1, 1)->faces.front().id, 5);
  snapshot.EraseFace(1, 1, 5);
  snapshot.Put(v1::SubjectRecord(Proto("id: 2 gallery: 1 name: 'Grace'")));
  EXPECT_THAT(get_counts(), testing::ElementsAre(1, 0, 0));
  snapshot.EmptyGallery(1);
  EXPECT_THAT(get_counts(), testing::ElementsAre(0, 0, 0));
  EXPECT_EQ(snapshot.galleries.Find(1)->last_learned, 4);
}

TEST(Snapshot, ListsExactlyTheExpiredSubjectsAfterRandomChanges) {
  std::mt19937 random(5);
  Snapshot snapshot = MakeSnapshot();
  const auto draw_time = [&] { return random() % 3 == 0 ? 0 : random() % 200; };
  for (int step = 0; step < 2000; ++step) {
    const Snapshot before = snapshot;
    const std::vector<SubjectId> expired_before =
        before.galleries.Find(1)->ListExpiredSubjects(100, 99);
    const auto id = static_cast<SubjectId>(3 + random() % 30);
    if (step % 50 == 0) {
      snapshot.Put(
          v1::GalleryRecord(Proto(Cat("id: 1 retention { learned_seconds: ", draw_time(), " }"))));
    } else if (random() % 4 == 0 && snapshot.FindSubject(1, id) != nullptr) {
      snapshot.EraseSubject(1, id);
    } else {
      v1::SubjectRecord record =
          Proto(Cat("gallery: 1 id: ", id, " name: '", id, "' expire_time: ", draw_time()));
      record.set_last_learn_time(static_cast<int64_t>(draw_time()));
      snapshot.Put(record);
    }
    const GalleryEntry& gallery = *snapshot.galleries.Find(1);
    std::vector<SubjectId> expected;
    gallery.subjects.ForEach(0, [&](SubjectId subject, const SubjectEntry& entry) {
      if (const int64_t time = gallery.GetExpireTime(entry); time != 0 && time <= 100)
        expected.push_back(subject);
      return true;
    });
    ASSERT_THAT(gallery.ListExpiredSubjects(100, 99), testing::UnorderedElementsAreArray(expected));
    ASSERT_EQ(gallery.ListExpiredSubjects(100, 2).size(), std::min<size_t>(expected.size(), 2));
    ASSERT_EQ(before.galleries.Find(1)->ListExpiredSubjects(100, 99), expired_before);
  }
}

TEST(NamedMap, FindsEveryNameDespiteBucketCollisions) {
  constexpr int kCount = 20'000;  // About 190 pairs share one of the 2^20 buckets.
  NamedMap<KeyEntry> map;
  for (int id = 1; id <= kCount; ++id) map.Put(id, std::to_string(id));
  for (int id = 2; id <= kCount; id += 2) map.Erase(id);
  for (int id = 1; id <= kCount; ++id)
    ASSERT_EQ(map.FindId(std::to_string(id)), id % 2 == 1 ? id : 0);
}

}  // namespace
}  // namespace facespace
