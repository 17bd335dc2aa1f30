#include "core/gallery/pending_gallery.h"

#include <map>
#include <random>

#include "core/gallery/review.h"
#include "gtest/gtest.h"
#include "tests/core/gallery/synthetic_gallery.h"

namespace facespace {
namespace {

// Applies random changes after a search: some committed, and then some pending. The reference
// gallery has all of them committed.
TEST(PendingGallery, EqualsAGalleryWithItsChangesCommitted) {
  std::mt19937 rng(1);
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    const Reduction reduction = round % 4 == 0 ? Reduction::kSubspace : Reduction::kNearestFace;
    static SyntheticPopulation by_span({16, Metric::kCosine, Reduction::kSubspace});
    static SyntheticPopulation by_face({16, Metric::kCosine});
    SyntheticPopulation& population = reduction == Reduction::kSubspace ? by_span : by_face;
    GalleryWriter committed = population.MakeWriter();
    GalleryWriter reference = population.MakeWriter();
    std::map<FaceId, SubjectId> subjects;
    FaceId last_face = 0;
    const auto apply_changes = [&](auto& target, size_t count) {
      for (; count > 0; --count) {
        if (!subjects.empty() && rng() % 4 == 0) {
          const auto entry = std::next(subjects.begin(), rng() % subjects.size());
          target.Remove(entry->second, entry->first);
          reference.Remove(entry->second, entry->first);
          subjects.erase(entry);
        } else {
          const auto face = population.MakeImpostor();
          const SubjectId subject = subjects[++last_face] = rng() % 40 + 1;
          target.Add(subject, last_face, face);
          reference.Add(subject, last_face, face);
        }
      }
    };
    const auto probe = population.MakeImpostor();
    SubjectFilter filter;
    if (round % 3 == 0) filter = [](SubjectId subject) { return subject % 3 != 0; };

    apply_changes(committed, rng() % 200);
    const NeighborSearch earlier = SearchNeighbors(*committed.Publish(), probe, filter);
    apply_changes(committed, rng() % 3 * 5);
    PendingGallery pending(*committed.Publish());
    for (int step = 0; step < 3; ++step) {
      const std::vector<Hit> hits = pending.UpdateSearch(earlier, probe, filter);
      const auto expected = reference.Publish();
      ASSERT_EQ(hits, SearchNeighbors(*expected, probe, filter).hits);
      EXPECT_EQ(pending.view().subject_count(), expected->subject_count());
      if (!filter) {
        EXPECT_EQ(pending.view().Decide(hits, probe, {.top_k = 2}),
                  expected->Identify(probe, {.top_k = 2}));
        EXPECT_EQ(CheckEnrollment(pending.view(), hits, 7, probe).unlike_own,
                  CheckEnrollment(*expected, hits, 7, probe).unlike_own);
      }
      apply_changes(pending, rng() % 8);
    }
  }
}

}  // namespace
}  // namespace facespace
