#include "core/gallery/gallery.h"

#include <algorithm>
#include <cmath>

#include "core/train/methods/cohort.h"
#include "gmock/gmock.h"
#include "tests/core/gallery/synthetic_gallery.h"

namespace facespace {
namespace {

using testing::IsEmpty;

constexpr Matching kMatchings[] = {{64, Metric::kCosine},
                                   {64, Metric::kL2},
                                   {64, Metric::kL1},
                                   {64, Metric::kCosine, Reduction::kSubspace}};

TEST(Gallery, NamesMembersAndFewStrangersAtEverySize) {
  for (const Matching& matching : kMatchings) {
    SyntheticPopulation population(matching, 0.35F);
    for (const int people : {1, 5, 300}) {
      SCOPED_TRACE(testing::Message() << static_cast<int>(matching.metric) << ", " << people);
      int named = 0, strangers_named = 0;
      for (int draw = 0; draw < 5; ++draw) {
        GalleryWriter writer = population.MakeWriter();
        const auto members = population.Enroll(writer, people);
        const auto gallery = writer.Publish();
        for (int i = 0; i < 200; ++i) {
          const Decision member = gallery->Identify(population.MakeFace(members[i % people]), {});
          named += GetMatchedSubject(member) == i % people + 1 ? 1 : 0;
          strangers_named += gallery->Identify(population.MakeImpostor(), {}).match ? 1 : 0;
        }
      }
      EXPECT_GE(named, 930);
      EXPECT_LE(strangers_named, 25);
    }
  }
}

TEST(Gallery, AnswersTheSameWhateverTheHistory) {
  SyntheticPopulation population;
  std::vector<SyntheticPopulation::Vector> faces(600);
  for (SyntheticPopulation::Vector& face : faces) face = population.MakeImpostor();
  GalleryWriter plain = population.MakeWriter(), churned = population.MakeWriter();
  for (FaceId face = 1; face <= 300; ++face) plain.Add(face % 90 + 1, face, faces[face - 1]);
  for (FaceId face = 600; face >= 1; --face) {
    churned.Add(face % 90 + 1, face, faces[face - 1]);
    if (face <= 300) churned.Remove((face + 300) % 90 + 1, face + 300);
    if (face % 7 == 0) churned.Publish();
  }
  const auto first = plain.Publish(), second = churned.Publish();
  const Criteria criteria{.top_k = 3};
  std::vector<Probe> probes;
  for (size_t i = 280; i < 320; ++i) probes.push_back({faces[i], &criteria});
  const std::vector<Decision> batch = second->IdentifyBatch(probes);
  for (size_t i = 0; i < probes.size(); ++i) {
    EXPECT_EQ(first->Identify(probes[i].weights, criteria), batch[i]);
    EXPECT_EQ(first->Verify(5, probes[i].weights, {}), second->Verify(5, probes[i].weights, {}));
  }
}

TEST(Gallery, CallsOnePersonEnrolledTwiceAmbiguous) {
  for (const int people : {1, 50}) {
    SyntheticPopulation population;
    GalleryWriter writer = population.MakeWriter();
    const auto members = population.Enroll(writer, people);
    for (FaceId face = 1; face <= 2; ++face) writer.Add(99, face, population.MakeFace(members[0]));
    const auto gallery = writer.Publish();
    int ambiguous = 0;
    for (int i = 0; i < 100; ++i) {
      const Decision decision = gallery->Identify(population.MakeFace(members[0]), {});
      if (decision.ambiguous.empty()) continue;
      EXPECT_THAT(decision.ambiguous, testing::IsSupersetOf({1, 99}));
      EXPECT_EQ(GetMatchedSubject(decision), 0);
      ++ambiguous;
    }
    EXPECT_GE(ambiguous, 85);
  }
}

TEST(Gallery, ObeysTheCallersThresholdFilterAndCount) {
  GalleryWriter writer = MakeWriter({1, Metric::kL2}, {});
  for (SubjectId id = 1; id <= 20; ++id) writer.Add(id, id, std::vector{static_cast<float>(id)});
  const auto gallery = writer.Publish();
  const std::vector probe = {3.25F};
  EXPECT_EQ(GetMatchedSubject(gallery->Identify(probe, {.max_distance = 0.25F})), 3);
  const Decision refused = gallery->Identify(probe, {.max_distance = 0.2F, .top_k = 12});
  EXPECT_EQ(GetMatchedSubject(refused), 0);
  EXPECT_EQ(refused.threshold, 0.2F);
  ASSERT_EQ(refused.candidates.size(), 12);
  EXPECT_GT(refused.candidates[0].score, refused.candidates[1].score);
  const auto even = [](SubjectId id) { return id % 2 == 0; };
  EXPECT_EQ(GetMatchedSubject(gallery->Identify(probe, {.max_distance = 1, .filter = even})), 4);
  EXPECT_EQ(GetMatchedSubject(gallery->Identify(probe, {.max_distance = 1, .excluded = 3})), 4);
  EXPECT_THAT(gallery->Identify(probe, {}).candidates, IsEmpty());
}

TEST(Gallery, HasNoMatchWhenEmpty) {
  SyntheticPopulation population;
  const auto gallery = population.MakeWriter().Publish();
  const Decision decision = gallery->Identify(population.MakeImpostor(), {.top_k = 3});
  EXPECT_EQ(GetMatchedSubject(decision), 0);
  EXPECT_THAT(decision.candidates, IsEmpty());
  EXPECT_THAT(gallery->Verify(1, population.MakeImpostor(), {}).candidates, IsEmpty());
}

TEST(Gallery, VerifiesAndCompares) {
  for (const Matching& matching : kMatchings) {
    SyntheticPopulation population(matching, 0.35F);
    GalleryWriter writer = population.MakeWriter();
    const auto members = population.Enroll(writer, 100);
    const auto gallery = writer.Publish();
    const Criteria criteria{.false_match_rate = 0.001};
    int right = 0, wrong = 0;
    for (int i = 0; i < 500; ++i) {
      const SyntheticPopulation::Vector face = population.MakeFace(members[i % 100]);
      right += gallery->Verify(i % 100 + 1, face, criteria).match ? 1 : 0;
      right +=
          gallery->Compare(face, population.MakeFace(members[i % 100]), criteria).match ? 1 : 0;
      wrong += gallery->Verify((i + 1) % 100 + 1, face, criteria).match ? 1 : 0;
      wrong += gallery->Compare(face, population.MakeImpostor(), criteria).match ? 1 : 0;
    }
    EXPECT_GE(right, 950);
    EXPECT_LE(wrong, 3);
  }
}

TEST(Gallery, AHigherRateKeepsEveryMatch) {
  for (const int person_count : {1, 3, 20, 300}) {
    SyntheticPopulation population({64, Metric::kCosine}, 0.9F);
    GalleryWriter writer = population.MakeWriter();
    const auto members = population.Enroll(writer, person_count, 1);
    const auto gallery = writer.Publish();
    int match_count = 0;
    for (int i = 0; i < 300; ++i) {
      const auto face = population.MakeFace(members[i % person_count]);
      SubjectId previous = 0;
      for (const double rate : {1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.5, 0.99}) {
        const SubjectId subject =
            GetMatchedSubject(gallery->Identify(face, {.false_match_rate = rate}));
        EXPECT_TRUE(previous == 0 || subject == previous) << person_count << " at " << rate;
        previous = subject;
      }
      match_count += previous == i % person_count + 1 ? 1 : 0;
    }
    EXPECT_GE(match_count, 270) << person_count;
  }
}

TEST(Gallery, AFilterThatAcceptsEveryoneChangesNoDecision) {
  SyntheticPopulation population({64, Metric::kCosine}, 0.9F);
  GalleryWriter writer = population.MakeWriter();
  const auto members = population.Enroll(writer, 300, 1);
  const auto gallery = writer.Publish();
  for (const auto& member : members) {
    const auto face = population.MakeFace(member);
    EXPECT_EQ(gallery->Identify(face, {.filter = [](SubjectId) { return true; }}),
              gallery->Identify(face, {}));
  }
}

TEST(Gallery, NamesOneFacePerPhotoUnlessTheOthersAreAsClear) {
  SyntheticPopulation population({64, Metric::kCosine}, 0.3F);
  GalleryWriter writer = population.MakeWriter();
  const auto members = population.Enroll(writer, 1);
  const auto gallery = writer.Publish();
  const Criteria lenient{.false_match_rate = 0.9};
  SyntheticPopulation::Vector lookalike;
  do {
    lookalike = population.MakeImpostor();
  } while (!gallery->Identify(lookalike, lenient).match);
  const auto member = population.MakeFace(members[0]);
  const auto poster = population.MakeFace(members[0]);

  const std::vector<std::span<const float>> faces = {lookalike, member, poster};
  std::vector<Decision> decisions;
  decisions.reserve(faces.size());
  for (const std::span<const float> face : faces)
    decisions.push_back(gallery->Identify(face, lenient));
  gallery->ResolveSharedMatches(faces, decisions);
  EXPECT_EQ(GetMatchedSubject(decisions[0]), 0);
  EXPECT_EQ(GetMatchedSubject(decisions[1]), 1);
  EXPECT_EQ(GetMatchedSubject(decisions[2]), 1);
}

// A minority shares an offset, as one demographic group does under a model trained on another.
TEST(Cohort, HoldsTheRateWithinAMinority) {
  const Matching matching{128, Metric::kCosine};
  SyntheticPopulation population(matching, 1);
  const auto offset = population.MakePerson();
  const auto make_minority_face = [&] { return population.AddNoise(offset, 1.1F); };
  LabelledWeights faces = population.Sample(1000, 1);
  const CalibrationFold fold{population.Sample(200), {}};
  v1::MatchCalibration parameters = CalibrateMatching(matching, {&fold, 1}, faces);
  const auto count_false_matches = [&] {
    const auto gallery = MakeWriter(matching, parameters).Publish();
    int count = 0;
    for (int i = 0; i < 5000; ++i) {
      const Criteria criteria{.false_match_rate = 0.01};
      count += gallery->Compare(make_minority_face(), make_minority_face(), criteria).match ? 1 : 0;
    }
    return count;
  };
  EXPECT_GT(count_false_matches(), 1000);

  for (int person = 1000; person < 1100; ++person) {
    faces.weights.append_range(make_minority_face());
    faces.people.push_back(person);
  }
  *parameters.mutable_cohort() = FitCohort(faces).value_or(v1::Cohort());
  ASSERT_GT(parameters.cohort().centroids_size(), 0);
  EXPECT_LE(count_false_matches(), 100);
}

TEST(CalibrateMatching, LetsACopyMatchHoweverThinTheData) {
  for (const Matching& matching : kMatchings) {
    SyntheticPopulation population(matching);
    for (const auto& [people, faces] : {std::pair(0, 0), {1, 1}, {1, 4}, {2, 1}, {3, 2}}) {
      SCOPED_TRACE(testing::Message() << people << " people of " << faces);
      GalleryWriter writer =
          MakeWriter(matching, CalibrateMatching(matching, {}, population.Sample(people, faces)));
      const SyntheticPopulation::Vector face = population.MakeImpostor();
      writer.Add(1, 1, face);
      const auto gallery = writer.Publish();
      const Decision stranger = gallery->Identify(population.MakeImpostor(), {.top_k = 1});
      EXPECT_EQ(GetMatchedSubject(stranger), 0);
      EXPECT_TRUE(std::isfinite(stranger.threshold) && std::isfinite(stranger.candidates[0].score));
      if (matching.reduction == Reduction::kNearestFace) {
        EXPECT_EQ(GetMatchedSubject(gallery->Identify(face, {})), 1);
      }
    }
  }
}

}  // namespace
}  // namespace facespace
