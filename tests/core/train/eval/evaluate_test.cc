#include "core/train/eval/evaluate.h"

#include <fstream>

#include "core/image/codec.h"
#include "core/image/transform.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::ElementsAre;

// Each image is one grey level, so every distance is known. A negative level is a broken file.
class EvaluateTest : public testing::Test {
 protected:
  Dataset Levels(const std::vector<std::pair<std::string, int>>& images) {
    Dataset dataset;
    for (const auto& [label, level] : images) {
      dataset.images.push_back({directory_ / Cat(++files_, ".png"), label});
      std::ofstream(dataset.images.back().path)
          << (level < 0 ? "broken" : EncodePng(MakeBlankImage({8, 8}, level)));
    }
    return dataset;
  }

  Evaluation Run(const Protocol& protocol) {
    return ValueOrThrow(
        Evaluate(ValueOrThrow(EvaluationSet::Load(protocol, options_.training, true)), options_));
  }

  EvalOptions options_{.training = {.method = Method::kCorrelation,
                                    .normalize = Normalization::kNone,
                                    .calibrate = false}};
  TempDir directory_;
  int files_ = 0;
};

TEST_F(EvaluateTest, RanksAndConfusionsAreTheKnownOnesAndABrokenProbeIsAnError) {
  const Evaluation result =
      Run(GalleryAndProbes(Levels({{"a", 10}, {"b", 100}, {"c", 200}}),
                           Levels({{"a", 20}, {"b", 40}, {"c", 5}, {"c", -1}, {"stranger", 150}})));
  ASSERT_EQ(result.ranks.size(), 3);
  for (int i = 0; i < 3; ++i) EXPECT_DOUBLE_EQ(result.ranks[i].value, (i + 1) / 4.0);
  EXPECT_EQ(result.Find("noFace")->count, 1);
  ASSERT_EQ(result.confusions.size(), 2);
  EXPECT_EQ(result.confusions[0].probe, 5);
  EXPECT_EQ(result.confusions[0].other, 0);
  EXPECT_NEAR(result.confusions[0].margin, 8 * 190, 0.1);
}

TEST_F(EvaluateTest, LeavingOneOutNeverSeesTheProbe) {
  const Protocol protocol =
      LeaveOneOut(Levels({{"a", 10}, {"b", 20}, {"a", 100}, {"b", 110}, {"c", 250}}));
  const Evaluation retrained = Run(protocol);
  EXPECT_EQ(retrained.ranks[0].count, 0);
  EXPECT_EQ(retrained.ranks[0].total, 4);
  EXPECT_EQ(retrained.model->training_images(), 4);
  options_.model = retrained.model;
  EXPECT_EQ(Run(protocol).ranks[0].count, 0);
}

TEST_F(EvaluateTest, AFoldIsJudgedAtTheOtherFoldsThreshold) {
  // Each fold alone separates perfectly: the first at 5 levels and the second at 50.
  const Dataset dataset =
      Levels({{"a", 0}, {"a", 2}, {"b", 8}, {"c", 0}, {"c", 40}, {"d", 60}, {"e", 1}, {"f", 99}});
  const Protocol protocol =
      ValueOrThrow(PairsOfFolds(dataset, {{0, 1, 0}, {0, 2, 0}, {3, 4, 1}, {3, 5, 1}}, {}));
  EXPECT_THAT(protocol.gallery, ElementsAre(6, 7));
  EXPECT_EQ(Run(protocol).Find("accuracy")->count, 2);
  EXPECT_TRUE(FailsWith(PairsOfFolds(dataset, protocol.pairs, std::vector{3}), v1::INVALID_REQUEST,
                        "fold 3"));
}

TEST_F(EvaluateTest, APairWithABrokenImageIsWrongEitherWay) {
  const Dataset dataset = Levels({{"a", 0}, {"a", -1}, {"b", 80}, {"e", 1}, {"f", 99}});
  const Evaluation result = Run(ValueOrThrow(PairsOfFolds(dataset, {{0, 1, 0}, {2, 1, 0}}, {})));
  EXPECT_EQ(result.Find("accuracy")->count, 0);
  EXPECT_EQ(result.Find("noFace")->count, 2);
}

TEST_F(EvaluateTest, ASplitKeepsStrangersOutOfTheGallery) {
  const Dataset dataset = Levels({{"few", 0}, {"a", 0}, {"a", 0}, {"a", 0}, {"b", 0}, {"b", 0}});
  const Protocol protocol = ValueOrThrow(SplitByPerson(dataset, {}, {}));
  EXPECT_THAT(protocol.gallery, ElementsAre(1, 2, 4));
  EXPECT_THAT(protocol.members, ElementsAre(3, 5));
  EXPECT_THAT(protocol.strangers, ElementsAre(0));
  EXPECT_TRUE(FailsWith(SplitByPerson(dataset, {}, 3), v1::DATA_INVALID, "--strangers"));
  EXPECT_TRUE(FailsWith(EvaluationSet::Load(ValueOrThrow(SplitByPerson(dataset, 3, 0)), {}, true),
                        v1::DATA_INVALID, "left to test"));
}

TEST_F(EvaluateTest, AllEigenfacesGetTwentyOrlProbesWrong) {
  REQUIRE_DATA("orl");
  const EvaluationSet evaluation_set = ValueOrThrow(EvaluationSet::Load(
      ValueOrThrow(SplitByPerson(ValueOrThrow(ReadDataset(GetDataPath("orl"))), 5, 0)), {}, true));
  const std::vector counts = {10, kAllComponents};
  EvalOptions options{.training = {.method = Method::kEigenfaces,
                                   .components = kAllComponents,
                                   .calibrate = false}};
  const std::vector<Evaluation> retrained = ValueOrThrow(Sweep(evaluation_set, options, counts));
  EXPECT_EQ(retrained[1].ranks[0].count, 180);
  options.model = ValueOrThrow(Evaluate(evaluation_set, options)).model;
  const std::vector<Evaluation> cut = ValueOrThrow(Sweep(evaluation_set, options, counts));
  EXPECT_EQ(cut[0].ranks[0].count, retrained[0].ranks[0].count);
  EXPECT_LT(cut[0].ranks[0].count, 180);
}

}  // namespace
}  // namespace facespace
