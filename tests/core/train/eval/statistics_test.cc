#include "core/train/eval/statistics.h"

#include <random>

#include "gtest/gtest.h"

namespace facespace {
namespace {

TEST(Tally, IndependentTrialsGetWilsonsInterval) {
  Tally tally;
  for (int i = 0; i < 100; ++i) tally.Add(0, i < 10);
  EXPECT_NEAR(tally.rate().low, 0.0552, 1e-4);
  EXPECT_NEAR(tally.rate().high, 0.1744, 1e-4);
}

TEST(Tally, IntervalsCoverTheTruthWhenSomePeopleAreHarder) {
  std::mt19937 random(1);
  int covered = 0;
  for (int study = 0; study < 400; ++study) {
    Tally tally;
    for (int person = 0; person < 40; ++person) {
      const unsigned percent = random() % 4 == 0 ? 80 : 0;
      for (int probe = 0; probe < 10; ++probe) tally.Add(person, random() % 100 < percent);
    }
    covered += tally.rate().low <= 0.2 && 0.2 <= tally.rate().high;
  }
  EXPECT_NEAR(covered / 400.0, 0.95, 0.03);
}

TEST(Roc, TwoGaussiansGiveTheKnownRates) {
  std::mt19937 random(2);
  std::normal_distribution<float> noise;
  std::vector<Comparison> comparisons(20000);
  for (int i = 0; i < 20000; ++i) comparisons[i] = {i, i % 2 == 0, noise(random) + 2.F * (i % 2)};
  const std::vector<RocPoint> roc = RocCurve(comparisons);
  EXPECT_NEAR(EqualErrorRate(comparisons, roc).value, 0.1587, 0.01);
  EXPECT_NEAR(PointAtFalseMatchRate(roc, 0.01).true_match_rate, 0.372, 0.03);
  EXPECT_LT(ThinRoc(roc).size(), 200);
  EXPECT_EQ(ThinRoc(roc).back().false_match_rate, 1);
}

TEST(Roc, TiesGoTogetherAndFailuresAreNeverAccepted) {
  const std::vector<RocPoint> roc =
      RocCurve({{0, true, 1}, {1, true, 2}, {2, false, 2}, {3, true, kNeverAccepted}});
  EXPECT_DOUBLE_EQ(PointAtFalseMatchRate(roc, 0.5).true_match_rate, 1.0 / 3);
  EXPECT_DOUBLE_EQ(roc.back().true_match_rate, 2.0 / 3);
  EXPECT_TRUE(RocCurve({{0, true, 1}}).empty());
}

}  // namespace
}  // namespace facespace
