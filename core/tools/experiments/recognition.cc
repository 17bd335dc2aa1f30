#include <algorithm>
#include <cmath>

#include "core/gallery/gallery.h"
#include "core/tools/experiments/experiments.h"
#include "core/tools/experiments/synthetic_dataset.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using Probes = std::vector<SyntheticSample>;

struct MethodVariant {
  std::string name;
  TrainOptions options;
};

std::vector<MethodVariant> GetMethodVariants(Normalization normalize) {
  std::vector<MethodVariant> variants = {
      {"pixels", {.method = Method::kCorrelation}},
      {"eigenfaces 1-10", {.method = Method::kEigenfaces, .components = 10}},
      {"eigenfaces 4-13", {.method = Method::kEigenfaces, .components = 10, .drop_leading = 3}},
      {"all eigenfaces", {.method = Method::kEigenfaces, .components = kAllComponents}},
      {"fisherfaces", {.method = Method::kFisherfaces}},
      {"default", {}}};
  variants.resize(variants.size() - (normalize == Normalization::kNone ? 1 : 0));
  for (MethodVariant& variant : variants) {
    if (variant.options.method == Method::kDefault) continue;
    variant.options.normalize = normalize;
    variant.options.metric = TrainMetric::kL2;
    if (normalize != Normalization::kNone) variant.name += ", normalised";
  }
  return variants;
}

// Adds one row per method variant, with its rank-1 error in percent on each probe set.
absl::Status AddErrorRates(int seed, Normalization normalize, std::span<const Probes> sets,
                           ExperimentTable& table) {
  const std::vector<SyntheticSample> enrolled = RenderGallery(seed);
  for (const MethodVariant& variant : GetMethodVariants(normalize)) {
    FS_ASSIGN_OR_RETURN(const auto model, TrainOnSamples(enrolled, variant.options));
    GalleryWriter writer(model);
    FaceId face = 0;
    for (const SyntheticSample& sample : enrolled)
      writer.Add(sample.person + 1, ++face, model->Project(sample.crop).weights);
    const std::shared_ptr<const Gallery> gallery = writer.Publish();
    const auto is_misidentified = [&](const SyntheticSample& probe) {
      const Decision decision = gallery->Identify(model->Project(probe.crop).weights, {.top_k = 1});
      return decision.candidates[0].subject != probe.person + 1;
    };
    table.rows.push_back({variant.name, {}});
    for (const Probes& probes : sets) {
      table.rows.back().values.push_back(100.0 * std::ranges::count_if(probes, is_misidentified) /
                                         probes.size());
    }
  }
  return absl::OkStatus();
}

}  // namespace

ExperimentResult MeasureErrorByLighting(const ExperimentOptions& options) {
  ExperimentTable table{"Error (%) by the light's angle; the gallery is lit from within 15 degrees",
                        {}};
  std::vector<Probes> sets;
  for (int angle = 0; angle <= 60; angle += 15) {
    table.columns.push_back(Cat(angle));
    sets.push_back(RenderSamples(options.seed, MakeLightGrid(angle, angle), 1 + angle));
  }
  FS_RETURN_IF_ERROR(AddErrorRates(options.seed, Normalization::kNone, sets, table));
  FS_RETURN_IF_ERROR(AddErrorRates(options.seed, Normalization::kZscore, sets, table));
  return table;
}

ExperimentResult MeasureErrorByShift(const ExperimentOptions& options) {
  ExperimentTable table{"Error (%) by how many pixels the probe is shifted, in frontal light", {}};
  std::vector<Probes> sets;
  for (int shift = 0; shift <= 4; ++shift) {
    table.columns.push_back(Cat(shift));
    const std::vector shots(5,
                            RenderParams{.shift_px = {static_cast<float>(shift), 0}, .bare = true});
    sets.push_back(RenderSamples(options.seed, shots, 1 + shift));
  }
  FS_RETURN_IF_ERROR(AddErrorRates(options.seed, Normalization::kZscore, sets, table));
  return table;
}

ExperimentResult MeasureSeedVariation(const ExperimentOptions& options) {
  ExperimentTable table{"Error (%) at 45 degrees, over five sets of people", {"lowest", "highest"}};
  for (int seed = options.seed; seed < options.seed + 5; ++seed) {
    ExperimentTable seed_table;
    const Probes probes = RenderSamples(seed, MakeLightGrid(45, 45), 1 + 45);
    FS_RETURN_IF_ERROR(AddErrorRates(seed, Normalization::kZscore, {&probes, 1}, seed_table));
    table.rows.resize(seed_table.rows.size(), {"", {100, 0}});
    for (size_t i = 0; i < seed_table.rows.size(); ++i) {
      const std::vector<double>& range = table.rows[i].values;
      const double error = seed_table.rows[i].values[0];
      table.rows[i] = {seed_table.rows[i].name,
                       {std::min(range[0], error), std::max(range[1], error)}};
    }
  }
  return table;
}

}  // namespace facespace
