// The figures of docs/methods.md that come from public data.

#include "core/train/eval/evaluate.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

Dataset Public(std::string_view name) { return ValueOrThrow(ReadDataset(GetDataPath(name))); }

EvaluationSet Aligned(Protocol protocol) {
  return ValueOrThrow(
      EvaluationSet::Load(std::move(protocol), {.input = InputKind::kAligned}, true));
}

Rate RankOne(const EvaluationSet& evaluation_set, TrainOptions options) {
  options.calibrate = false;
  return ValueOrThrow(Evaluate(evaluation_set, {.training = options})).ranks.at(0);
}

double ErrorPercent(const EvaluationSet& evaluation_set, const TrainOptions& options) {
  return 100 * (1 - RankOne(evaluation_set, options).value);
}

TEST(Methods, GiveTheClassicErrorsOnYaleLeavingOneOut) {
  REQUIRE_DATA("yale");
  const EvaluationSet yale = Aligned(LeaveOneOut(Public("yale")));
  const auto wrong = [&](TrainOptions options) {
    options.size = {160, 121};
    options.normalize = Normalization::kZscore;
    options.metric = TrainMetric::kL2;
    return 165 - RankOne(yale, options).count;
  };
  EXPECT_NEAR(wrong({.method = Method::kCorrelation}), 33, 1);
  EXPECT_NEAR(wrong({.method = Method::kEigenfaces, .components = 30}), 35, 1);
  EXPECT_NEAR(wrong({.method = Method::kEigenfaces, .components = 30, .drop_leading = 3}), 26, 1);
  EXPECT_LE(wrong({.method = Method::kFisherfaces}), 4);
}

TEST(Methods, TheDefaultKnowsOrl) {
  REQUIRE_DATA("orl");
  EXPECT_LE(ErrorPercent(Aligned(ValueOrThrow(SplitByPerson(Public("orl"), 5, 0))), {}), 3);
}

TEST(Methods, TheDefaultAndLightingBearHarshLight) {
  REQUIRE_DATA("yaleb");
  for (const auto& [probes, by_default, by_lighting] :
       {std::tuple("yaleb/subset4", 8, 2), {"yaleb/subset5", 25, 6}}) {
    const EvaluationSet evaluation_set =
        Aligned(GalleryAndProbes(Public("yaleb/subset1"), Public(probes)));
    EXPECT_LE(ErrorPercent(evaluation_set, {}), by_default) << probes;
    EXPECT_LE(ErrorPercent(evaluation_set, {.method = Method::kLighting}), by_lighting) << probes;
  }
}

}  // namespace
}  // namespace facespace
