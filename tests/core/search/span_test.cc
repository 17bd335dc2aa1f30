#include <cmath>

#include "core/search/index.h"
#include "gmock/gmock.h"
#include "tests/core/search/vectors.h"

namespace facespace {
namespace {

using Weights = std::vector<float>;

TEST(Subspace, SubjectDistanceIsDistanceToSpanOfFaces) {
  IndexWriter writer({4, Metric::kL2, Reduction::kSubspace});
  writer.Add(1, 1, Weights{2, 0, 0, 0});
  writer.Add(1, 2, Weights{1, 1, 0, 0});
  writer.Add(1, 3, Weights{3, 1, 0, 0});
  writer.Add(2, 4, Weights{0, 0, 0, 9});
  writer.Add(3, 5, Weights{0, 0, 0, 0});
  const Weights query = {0, 12, 3, 4};
  const Index before = writer.Publish();
  EXPECT_THAT(before.Search(query, {.top_k = 3}),
              testing::ElementsAre(Hit{1, 2, 5}, Hit{2, 4, std::sqrt(153.0F)}, Hit{3, 5, 13}));
  EXPECT_THAT(before.Search(query, {.filter = [](SubjectId id) { return id == 3; }}),
              testing::ElementsAre(Hit{3, 5, 13}));

  writer.Remove(1, 2);
  writer.Remove(1, 3);
  writer.Remove(2, 4);
  EXPECT_THAT(writer.Publish().Search(query, {.top_k = 3}),
              testing::ElementsAre(Hit{1, 1, 13}, Hit{3, 5, 13}));
  EXPECT_EQ(before.Measure(1, query), (Hit{1, 2, 5}));
}

TEST(Subspace, MeasuresTheAngleUnderTheCosineMetric) {
  const Weights face = {1, 0};
  const std::span<const float> faces[] = {face};
  EXPECT_FLOAT_EQ(SpanBasis(faces).DistanceTo(Metric::kCosine, Weights{3, 4}), 0.4F);
}

TEST(Subspace, RankIsCapped) {
  IndexWriter writer({12, Metric::kL2, Reduction::kSubspace});
  VectorSource source(Distribution::kIsotropic, 12, 1);
  for (FaceId face = 1; face <= 40; ++face) writer.Add(1, face, source.Next());
  EXPECT_GT(writer.Publish().Measure(1, source.Next())->distance, 1);
}

TEST(Subspace, ContainsItsFacesAtAnyScale) {
  for (const Distribution distribution : kDistributions) {
    VectorSource source(distribution, 50, 2);
    std::vector<Weights> faces(SpanBasis::kMaxRank);
    for (Weights& face : faces) face = source.Next();
    const SpanBasis basis(std::vector<std::span<const float>>(faces.begin(), faces.end()));
    for (const Weights& face : faces) {
      if (face != Weights(50)) {
        EXPECT_LT(basis.DistanceTo(Metric::kCosine, face), 1e-5);
      }
    }
  }
}

}  // namespace

}  // namespace facespace
