#include "core/tools/experiments/experiments.h"

#include <algorithm>

#include "tests/support/status.h"

namespace facespace {
namespace {

std::vector<double> GetRow(const ExperimentTable& table, const std::string& name) {
  const auto row = std::ranges::find(table.rows, name, &ExperimentTable::Row::name);
  return table.rows.at(row - table.rows.begin()).values;
}

TEST(Experiments, TheGramMatrixAgreesWithAnSvd) {
  const ExperimentTable table = ValueOrThrow(CompareGramWithSvd({}));
  EXPECT_LT(table.rows[0].values[0], 1e-10);
  EXPECT_LT(table.rows[1].values[0], 1e-6);
}

TEST(Experiments, AllComponentsEqualRawPixels) {
  const ExperimentTable table = ValueOrThrow(MeasureErrorByLighting({}));
  EXPECT_EQ(GetRow(table, "all eigenfaces"), GetRow(table, "pixels"));
  EXPECT_EQ(GetRow(table, "all eigenfaces, normalised"), GetRow(table, "pixels, normalised"));
  EXPECT_GT(GetRow(table, "pixels").back(), 10);
  EXPECT_NE(GetRow(table, "eigenfaces 1-10"), GetRow(table, "pixels"));
}

TEST(Experiments, FirstTwoComponentsEncodeLighting) {
  const ExperimentTable table = ValueOrThrow(AnalyzeLeadingComponents({}));
  const std::vector<double> first = GetRow(table, "component 1");
  const std::vector<double> second = GetRow(table, "component 2");
  EXPECT_LT(std::max(first[1], second[1]), 0.05);
  EXPECT_GT(std::max(first[2], second[2]), 0.9);
  EXPECT_GT(std::max(first[3], second[3]), 0.9);
}

TEST(Experiments, ErrorGrowsWithTheShift) {
  const ExperimentTable table = ValueOrThrow(MeasureErrorByShift({}));
  for (const char* method : {"pixels", "eigenfaces 1-10", "fisherfaces"}) {
    const std::vector<double> errors = GetRow(table, Cat(method, ", normalised"));
    EXPECT_TRUE(std::ranges::is_sorted(errors)) << method;
    EXPECT_GT(errors.back(), errors.front() + 30) << method;
  }
}

TEST(Experiments, TheLikelihoodFindsTheFaceAmongPatterns) {
  const ExperimentTable table = ValueOrThrow(MeasureFalsePositives({}));
  EXPECT_LT(GetRow(table, "likelihood, without shading")[0],
            GetRow(table, "template, without shading")[0]);
  EXPECT_LE(GetRow(table, "likelihood, without shading")[1], 2);
}

}  // namespace
}  // namespace facespace
