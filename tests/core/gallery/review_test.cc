#include "core/gallery/review.h"

#include "core/gallery/pending_gallery.h"
#include "gmock/gmock.h"
#include "tests/core/gallery/synthetic_gallery.h"

namespace facespace {
namespace {

EnrollmentWarnings CheckFace(const Gallery& gallery, SubjectId subject,
                             std::span<const float> face) {
  return CheckEnrollment(gallery, SearchNeighbors(gallery, face).hits, subject, face);
}

class ReviewTest : public testing::Test {
 protected:
  SyntheticPopulation population_{{64, Metric::kCosine}, 0.4F};
  GalleryWriter writer_ = population_.MakeWriter();
  std::vector<SyntheticPopulation::Vector> members_ = population_.Enroll(writer_, 30);
};

TEST_F(ReviewTest, WarnsOfAFaceUnderTheWrongName) {
  const auto gallery = writer_.Publish();
  const SyntheticPopulation::Vector face = population_.MakeFace(members_[0]);
  const EnrollmentWarnings right = CheckFace(*gallery, 1, face);
  EXPECT_FALSE(right.looks_like || right.unlike_own);
  const EnrollmentWarnings wrong = CheckFace(*gallery, 2, face);
  EXPECT_EQ(wrong.looks_like.value_or(Candidate()).subject, 1);
  EXPECT_TRUE(wrong.unlike_own);
  const EnrollmentWarnings anew = CheckFace(*gallery, 0, face);
  EXPECT_TRUE(anew.looks_like && !anew.unlike_own);
}

TEST_F(ReviewTest, SamplesGenuineAndImpostorDistances) {
  const DistanceSamples samples = SampleDistances(*writer_.Publish());
  ASSERT_EQ(samples.genuine.size(), 90);
  ASSERT_EQ(samples.impostors.size(), 90);
  EXPECT_LT(samples.genuine.back(), samples.impostors.front());
  EXPECT_THAT(SampleDistances(*population_.MakeWriter().Publish()).genuine, testing::IsEmpty());
}

TEST_F(ReviewTest, FindsPlantedMistakes) {
  writer_.Add(31, 1, population_.MakeFace(members_[4]));
  writer_.Add(7, 2, population_.MakeFace(members_[8]));
  const Review review = ReviewGallery(*writer_.Publish());
  EXPECT_EQ(review.checked_face_count, 92);
  EXPECT_EQ(review.next, 0);
  std::vector<std::pair<SubjectId, SubjectId>> pairs;
  pairs.reserve(review.duplicates.size());
  for (const auto& pair : review.duplicates) pairs.emplace_back(pair.subject, pair.other.subject);
  EXPECT_THAT(pairs, testing::ElementsAre(testing::Pair(5, 31)));
  ASSERT_EQ(review.suspect_faces.size(), 1);
  EXPECT_EQ(review.suspect_faces[0].face, 2);
  EXPECT_EQ(review.suspect_faces[0].warnings.looks_like.value_or(Candidate()).subject, 9);
}

TEST(ReviewGallery, CoversALargeGalleryInParts) {
  GalleryWriter writer = MakeWriter({1, Metric::kL2}, {});
  for (SubjectId id = 1; id <= 17'000; ++id)
    writer.Add(id, id, std::vector{static_cast<float>(id)});
  const auto gallery = writer.Publish();
  const Review first = ReviewGallery(*gallery);
  ASSERT_GT(first.next, 0);
  const Review second = ReviewGallery(*gallery, first.next);
  EXPECT_EQ(first.checked_face_count + second.checked_face_count, 17'000);
  EXPECT_EQ(second.next, 0);
}

}  // namespace
}  // namespace facespace
