#include "core/model/calibration.h"

#include <cmath>

#include "core/base/file.h"
#include "core/model/model.h"
#include "core/model/model_file.h"
#include "core/stock/stock_model.h"
#include "proto/limits.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// Trained on rendered people 100 to 319, with `--input photo --from-scratch --components 12`.
std::string ReadFormatTwoSample() {
  return ValueOrThrow(ReadFile(FACESPACE_MODEL_SAMPLES "/format-2.model", kMaxModelBytes));
}

TEST(ModelFile, OpensTheSampleOfFormatTwo) {
  const auto model = ValueOrThrow(Model::Parse(ReadFormatTwoSample()));
  const v1::MatchCalibration& parameters = model->calibration()->parameters();
  EXPECT_EQ(parameters.cohort().centroids_size(), 21 * 12);
  EXPECT_EQ(parameters.quality().detectors_size(), 3);
}

TEST(ModelFile, TheStockModelKeepsItsReleasedIdAndGainsACohort) {
  const auto model = ValueOrThrow(Model::Parse(StockModelBytes()));
  EXPECT_EQ(model->id(), "b2448c7524b85397");
  EXPECT_TRUE(model->calibration()->has_cohort());
}

TEST(ModelFile, RejectsAnInconsistentCalibration) {
  const Spec valid = ValueOrThrow(ReadModelFile(ReadFormatTwoSample()));
  const auto check = [&](const auto& corrupt) {
    Spec spec = valid;
    corrupt(*spec.mutable_calibration());
    return CheckSpec(spec);
  };
  EXPECT_TRUE(FailsWith(check([](auto& c) { c.mutable_cohort()->add_centroids(0); }),
                        v1::MODEL_INVALID, "cohort"));
  EXPECT_TRUE(FailsWith(check([](auto& c) { c.mutable_cohort()->set_centroids(5, NAN); }),
                        v1::MODEL_INVALID, "not finite"));
  EXPECT_TRUE(FailsWith(check([](auto& c) { c.mutable_quality()->add_detectors(); }),
                        v1::MODEL_INVALID, "quality model"));
}

TEST(Calibration, ComputesThePlantedBiasAndPenalty) {
  v1::MatchCalibration parameters;
  v1::Cohort& cohort = *parameters.mutable_cohort();
  for (const float value : {0.9F, 0.0F, 0.6F, 0.0F, 0.0F, 0.5F, 0.3F, 0.0F})
    cohort.add_centroids(value);
  cohort.set_mean_bias(0.2F);
  cohort.set_min_bias(0.1F);
  cohort.set_gain(2);
  v1::QualityModel& quality = *parameters.mutable_quality();
  quality.set_max_magnitude(2.5F);
  quality.set_magnitude_slope(1);
  quality.set_min_sharpness(0.2F);
  quality.set_sharpness_slope(2);
  quality.set_max_penalty(5);
  const Calibration calibration({2, Metric::kCosine}, parameters);
  EXPECT_NEAR(calibration.ComputeCohortBias(std::vector{4.0F, 0.0F}), 2 * (0.6 - 0.2), 1e-4);
  EXPECT_NEAR(calibration.ComputeCohortBias(std::vector{0.0F, 0.0F}), 2 * (0.1 - 0.2), 1e-4);

  std::vector weights{3.0F, 4.0F};
  calibration.EncodeQualityPenalty(0.15F, weights);
  EXPECT_NEAR(weights[1] / weights[0], 4.0 / 3, 1e-6);
  EXPECT_NEAR(calibration.DecodeQualityPenalty(std::hypot(weights[0], weights[1])),
              std::log(2) + 0.1, 1e-5);
}

}  // namespace
}  // namespace facespace
