#include "core/gallery/clustering.h"

#include <algorithm>
#include <vector>

#include "core/base/parallel.h"
#include "core/gallery/subject_search.h"
#include "gmock/gmock.h"
#include "tests/core/gallery/synthetic_gallery.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

struct PlantedFaces {
  // Appends the faces of a new person, each in `copy_count` nearly identical versions.
  void AddPerson(SyntheticPopulation& population, int face_count, int copy_count = 1) {
    const SyntheticPopulation::Vector person = population.MakePerson();
    std::vector<int>& group = groups.emplace_back();
    for (int i = 0; i < face_count; ++i) {
      const SyntheticPopulation::Vector face = population.MakeFace(person);
      for (int copy = 0; copy < copy_count; ++copy) {
        group.push_back(static_cast<int>(weights.size()));
        weights.push_back(population.AddNoise(face, 0.01F));
      }
    }
  }

  std::vector<UnlabelledFace> View() const {
    std::vector<UnlabelledFace> faces(weights.size());
    for (size_t i = 0; i < faces.size(); ++i) faces[i].weights = weights[i];
    return faces;
  }

  std::vector<SyntheticPopulation::Vector> weights;
  std::vector<std::vector<int>> groups;
};

TEST(Clustering, RecoversPlantedPeopleUnderEveryMetricAndThreadCount) {
  for (const Matching matching :
       {Matching{64, Metric::kCosine}, Matching{64, Metric::kL2}, Matching{64, Metric::kL1},
        Matching{64, Metric::kCosine, Reduction::kSubspace}}) {
    SyntheticPopulation population(matching, 0.2F);
    PlantedFaces planted;
    planted.AddPerson(population, 400);
    planted.AddPerson(population, 6, 40);  // Bursts, which fill each other's nearest neighbours.
    for (int person = 0; person < 100; ++person)
      planted.AddPerson(population, std::max(20 - person, 1));
    const auto gallery = population.MakeWriter().Publish();
    const ClusteringOptions parallel{.parallel_for = [](size_t count, const auto& body) {
      ParallelFor(count, body, 3);
      return absl::OkStatus();
    }};
    EXPECT_EQ(ValueOrThrow(ClusterFaces(gallery->decider(), planted.View())), planted.groups);
    EXPECT_EQ(ValueOrThrow(ClusterFaces(gallery->decider(), planted.View(), parallel)),
              planted.groups);
  }
}

// The calibration has the stock model's strict prior, and 600 faces are more than a search returns.
TEST(Clustering, JoinsAPersonWhoseFacesLeaveNoRunnerUpInSight) {
  constexpr Matching kMatching{128, Metric::kCosine};
  v1::MatchCalibration parameters;
  parameters.set_impostor_origin(-0.16F);
  parameters.set_impostor_scale(0.192F);
  parameters.set_setting_shift(0.147F);
  SyntheticPopulation population(kMatching, 0.6F);
  PlantedFaces planted;
  planted.AddPerson(population, 600);
  for (int person = 0; person < 1000; ++person) planted.AddPerson(population, 1);
  const auto gallery = MakeWriter(kMatching, parameters).Publish();
  EXPECT_EQ(ValueOrThrow(ClusterFaces(gallery->decider(), planted.View())).at(0),
            planted.groups[0]);
}

TEST(Clustering, KeepsKnownGroupsTogetherAndStopsWhenCancelled) {
  SyntheticPopulation population;
  const auto gallery = population.MakeWriter().Publish();
  EXPECT_THAT(ValueOrThrow(ClusterFaces(gallery->decider(), {})), testing::IsEmpty());
  PlantedFaces planted;
  for (int person = 0; person < 4; ++person) planted.AddPerson(population, 1);
  std::vector<UnlabelledFace> faces = planted.View();
  faces[1].known_group = faces[3].known_group = 7;
  EXPECT_EQ(ValueOrThrow(ClusterFaces(gallery->decider(), faces)),
            (std::vector<std::vector<int>>{{1, 3}, {0}, {2}}));
  const CancellationToken cancelled([] { return absl::CancelledError(); });
  EXPECT_TRUE(absl::IsCancelled(
      ClusterFaces(gallery->decider(), faces, {.cancellation = cancelled}).status()));
}

TEST(SubjectSearch, FindsEverySubjectOfOnePersonAndRarelyAStranger) {
  SyntheticPopulation population({64, Metric::kCosine}, 0.3F);
  for (const int person_count : {3, 300}) {
    GalleryWriter writer = population.MakeWriter();
    const auto members = population.Enroll(writer, person_count);
    std::vector<SubjectId> expected = {1};
    for (SubjectId subject = 1001; subject <= 1030; ++subject) {
      writer.Add(subject, 1000 * subject, population.MakeFace(members[0]));
      expected.push_back(subject);
    }
    const auto gallery = writer.Publish();
    EXPECT_THAT(FindMatchingSubjects(*gallery, population.MakeFace(members[0]), {}),
                testing::UnorderedElementsAreArray(expected));
    int false_match_count = 0;
    for (int i = 0; i < 500; ++i) {
      false_match_count +=
          FindMatchingSubjects(*gallery, population.MakeImpostor(), {}).empty() ? 0 : 1;
    }
    EXPECT_LE(false_match_count, 12) << person_count;
  }
}

}  // namespace
}  // namespace facespace
