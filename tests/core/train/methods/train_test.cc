#include "core/train/methods/train.h"

#include <cmath>

#include "core/gallery/gallery.h"
#include "core/image/transform.h"
#include "core/train/methods/descriptions.h"
#include "core/train/methods/samples.h"
#include "tests/core/train/methods/synthetic_dataset.h"

namespace facespace {
namespace {

// Returns the rank-1 error rate. `enrolled` and `probes` must contain the same people.
double ComputeRankOneError(const TrainingSet& enrolled, const TrainingSet& probes,
                           TrainOptions options) {
  options.calibrate = false;
  const auto model = TrainModel(enrolled, options);
  GalleryWriter writer(model);
  const std::vector<int> people = GroupBy(enrolled).of;
  for (size_t i = 0; i < enrolled.size(); ++i) {
    writer.Add(people[i] + 1, i + 1, model->Project(ValueOrThrow(enrolled.Read(i))).weights);
  }
  const auto gallery = writer.Publish();
  const std::vector<int> truth = GroupBy(probes).of;
  double error_count = 0;
  for (size_t i = 0; i < probes.size(); ++i) {
    const Decision decision =
        gallery->Identify(model->Project(ValueOrThrow(probes.Read(i))).weights, {.top_k = 1});
    error_count += decision.candidates[0].subject != truth[i] + 1;
  }
  return error_count / probes.size();
}

RenderParams MakeFrontalParams(int /*person*/, int take) {
  return {.size = kSyntheticImageSize, .take = take};
}

TEST(Train, EveryMethodRecognisesPeopleAndTellsFacesFromBlanks) {
  const TrainingSet set = MakeSyntheticDataset(8, 5);
  const Crop impostor = CropAligned(RenderFace(99, MakePortraitParams(99, 0)).image);
  for (const auto& [name, method] : MethodNames()) {
    SCOPED_TRACE(name);
    const auto model = TrainModel(set, {.method = method});
    EXPECT_EQ(model->method(), name);
    const Projection projection = model->Project(impostor);
    EXPECT_EQ(projection.weights.size(), model->matching().dimensions);
    EXPECT_TRUE(projection.fit->is_face());
    EXPECT_FALSE(
        model->Project(CropAligned(MakeBlankImage(kSyntheticImageSize, 120))).fit->is_face());
    EXPECT_LE(ComputeRankOneError(set, MakeSyntheticDataset(8, 5, 5), {.method = method}), 0.25);
  }
}

TEST(Train, IsDeterministic) {
  const TrainingSet set = MakeSyntheticDataset(5, 3);
  EXPECT_EQ(ValueOrThrow(Train(set, {})).bytes, ValueOrThrow(Train(set, {})).bytes);
}

TEST(Train, ModularBeatsTheWholeFaceWhenTheMouthIsOccluded) {
  const TrainingSet enrolled = MakeSyntheticDataset(30, 3, 0, MakeFrontalParams);
  const TrainingSet covered = MakeSyntheticDataset(30, 4, 3, [](int person, int take) {
    RenderParams shot = MakeFrontalParams(person, take);
    shot.cover = Box{0, 32, 40, 16};
    return shot;
  });
  const double whole = ComputeRankOneError(enrolled, covered,
                                           {.method = Method::kEigenfaces,
                                            .components = 50,
                                            .normalize = Normalization::kZscore,
                                            .metric = TrainMetric::kCosine});
  const double modular = ComputeRankOneError(enrolled, covered, {.method = Method::kModular});
  std::cout << "covered: whole face " << whole << ", modular " << modular << '\n';
  EXPECT_LT(modular, whole / 2);
}

TEST(Train, ViewsBeatOneEigenspaceAcrossPoses) {
  const auto turned = [](int person, int take) {
    constexpr float kYawsDeg[] = {-40, 0, 40, -50, -30, -10, 10, 30, 50};
    RenderParams shot = MakePortraitParams(person, take);
    shot.yaw_deg = kYawsDeg[take];
    return shot;
  };
  const TrainingSet enrolled = MakeSyntheticDataset(40, 3, 0, turned);
  const TrainingSet probes = MakeSyntheticDataset(40, 6, 3, turned);
  const double single_space =
      ComputeRankOneError(enrolled, probes, {.method = Method::kEigenfaces});
  const double views = ComputeRankOneError(enrolled, probes, {.method = Method::kViewBased});
  std::cout << "turned: one eigenspace " << single_space << ", view-based " << views
            << ", bayesian " << ComputeRankOneError(enrolled, probes, {.method = Method::kBayesian})
            << '\n';
  EXPECT_LT(views, 0.75 * single_space);
}

TEST(Train, FisherfacesReportInsufficientData) {
  const TrainOptions fisher{.method = Method::kFisherfaces};
  EXPECT_TRUE(FailsWith(Train(MakeSyntheticDataset(1, 5), fisher), v1::DATA_INVALID, "two people"));
  EXPECT_TRUE(
      FailsWith(Train(MakeSyntheticDataset(6, 1), fisher), v1::DATA_INVALID, "two images of one"));
  EXPECT_EQ(TrainModel(MakeSyntheticDataset(4, 5), fisher)->matching().dimensions, 3);
  EXPECT_LE(ComputeRankOneError(MakeSyntheticDataset(4, 5), MakeSyntheticDataset(4, 5, 5), fisher),
            0.1);
}

TEST(Train, SmallDataGivesValidModelOrError) {
  const Crop probe = CropAligned(RenderFace(99, MakePortraitParams(99, 0)).image);
  for (const auto& [people, takes] : {std::pair(1, 1), {1, 3}, {2, 1}, {3, 2}}) {
    const TrainingSet set = MakeSyntheticDataset(people, takes);
    for (const auto& [name, method] : MethodNames()) {
      SCOPED_TRACE(Cat(name, " on ", people, " people of ", takes));
      const absl::StatusOr<TrainedModel> trained =
          Train(set, {.method = method, .size = Size{16, 20}});
      if (!trained.ok()) {
        EXPECT_TRUE(FailsWith(trained, v1::DATA_INVALID, "at least two"));
        continue;
      }
      double energy = 0;
      for (const float weight : ValueOrThrow(Model::Parse(trained->bytes))->Project(probe).weights)
        energy += weight * weight;
      EXPECT_TRUE(std::isfinite(energy) && energy > 0);
    }
  }
}

TEST(Train, CopiesOfOneImageAreRefused) {
  const TrainingSet copies({{"a"}, {"a"}, {"b"}, {"b"}},
                           std::vector(4, Crop{RenderPattern(0, kSyntheticImageSize), {}}));
  for (const Method method : {Method::kDefault, Method::kEigenfaces, Method::kFisherfaces}) {
    EXPECT_TRUE(
        FailsWith(Train(copies, {.method = method}), v1::DATA_INVALID, "all are identical"));
  }
}

TEST(Train, ErrorNamesTheInvalidOption) {
  const TrainingSet set = MakeSyntheticDataset(3, 2);
  EXPECT_TRUE(FailsWith(Train(set, {.views = 2}), v1::INVALID_REQUEST, "--views"));
  EXPECT_TRUE(
      FailsWith(Train(set, {.components = 3, .variance = 0.5}), v1::INVALID_REQUEST, "not both"));
  EXPECT_TRUE(FailsWith(Train(set, {.method = Method::kEigenfaces, .drop_leading = 5}),
                        v1::DATA_INVALID, "--drop-leading"));
}

TEST(Train, MahalanobisWeightsHaveUnitVariance) {
  const TrainingSet set = MakeSyntheticDataset(10, 4);
  const auto model = TrainModel(set, {.method = Method::kEigenfaces,
                                      .components = 6,
                                      .drop_leading = 2,
                                      .normalize = Normalization::kEqualize,
                                      .mask = true,
                                      .metric = TrainMetric::kMahalanobis,
                                      .calibrate = false});
  std::vector<double> variances(6);
  for (size_t i = 0; i < set.size(); ++i) {
    const std::vector<float> weights = model->Project(ValueOrThrow(set.Read(i))).weights;
    for (size_t k = 0; k < variances.size(); ++k)
      variances[k] += weights.at(k) * weights.at(k) / set.size();
  }
  EXPECT_THAT(variances, testing::Each(testing::DoubleNear(1, 0.01)));
}

TEST(Train, AMixtureFitsTwoModesBetterThanOneSpace) {
  const auto profile = [](int person, int take) {
    RenderParams shot = MakeFrontalParams(person, take);
    shot.yaw_deg = take % 2 == 0 ? -45 : 45;
    return shot;
  };
  const TrainingSet set = MakeSyntheticDataset(80, 2, 0, profile);
  const auto likelihood = [&](int modes) {
    const auto model =
        TrainModel(set, {.method = Method::kCorrelation, .size = Size{12, 14}, .modes = modes});
    EXPECT_EQ(model->face_spaces().size(), modes);
    double sum = 0;
    for (int person = 100; person < 120; ++person) {
      sum += model->Project(CropAligned(RenderFace(person, profile(person, person)).image))
                 .fit->log_likelihood;
    }
    return sum;
  };
  EXPECT_GT(likelihood(2), likelihood(1));
}

TEST(Train, DetectsLooseAlignment) {
  const Size size{64, 72};
  const auto shifted_by = [&](float px) {
    return MakeSyntheticDataset(10, 4, 0, [&](int person, int take) {
      return RenderParams{
          .size = size,
          .take = take,
          .shift_px = {px * std::sin(7.0F * take + person), px * std::cos(5.0F * take + person)}};
    });
  };
  EXPECT_FALSE(ValueOrThrow(IsLooselyAligned(shifted_by(0), MakeRegion({}, size))));
  EXPECT_TRUE(ValueOrThrow(IsLooselyAligned(shifted_by(2), MakeRegion({}, size))));
}

}  // namespace
}  // namespace facespace
