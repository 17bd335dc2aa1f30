#include "core/train/methods/adapt.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/locate/face_frame.h"
#include "core/locate/find_faces.h"
#include "core/model/inherit_calibration.h"
#include "core/stock/stock_model.h"
#include "core/subspace/discriminant.h"
#include "core/train/methods/fit.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kMinImagesFromScratch = 3000;

// A face wider than its image lacks the outline and the hair, which the base model uses.
constexpr float kMaxFaceWidthRatio = 1.15F;
constexpr float kMinFaceWidthPx = 40;
constexpr size_t kInspectedImageCount = 40;

// Prior weights of the base model: of its within-class scatter in images, and of its mean in
// people.
constexpr float kBaseImages = 90;
constexpr float kBasePeople = 3;

// Cosines. A shared camera and room give different people a cosine of about 0.1.
constexpr float kMaxImpostorCosine = 0.35F;
constexpr float kMinGenuineMargin = 0.15F;
constexpr Eigen::Index kMinDegreesOfFreedom = 10;

bool RequestsCustomFeatures(const TrainOptions& options) {
  return options.from_scratch || options.method != Method::kDefault || options.size ||
         options.components || options.variance || options.drop_leading > 0 || options.metric;
}

absl::StatusOr<bool> ContainsWholeFaces(const TrainingSet& set) {
  const TrainingSet sample = SampleImages(set, kInspectedImageCount);
  std::atomic<size_t> whole = 0;
  FS_RETURN_IF_ERROR(ForEachCrop(sample, 0, 1, sample.size(), [&](size_t, const Crop& crop) {
    const MainFace face = FindMainFace(crop.image);
    const float side_px = FitFaceFrame(face.landmarks).scale();
    whole += face.found && side_px >= kMinFaceWidthPx &&
             side_px <= kMaxFaceWidthRatio * std::min(crop.image.width, crop.image.height);
  }));
  return whole >= 0.8 * sample.size();
}

// Statistics of a set's unit weight vectors under the base model.
struct SetStatistics {
  SetStatistics(Matrix points, const Groups& people)
      : length(points.rowwise().norm().mean()), count(people.count()) {
    for (auto point : points.rowwise()) point.normalize();
    const WithinClassScatter spread(std::move(points), people.of);
    freedom = spread.freedom;
    scatter = spread.deviations.transpose() * spread.deviations;
    centre = spread.means.colwise().mean();
    if (count > 1) {
      shared = (count * centre.squaredNorm() - spread.means.squaredNorm() / count) / (count - 1);
    }
  }

  // False if all images are similar, as drawings are, or if the labels are not identities.
  bool SeparatesPeople() const {
    return shared <= kMaxImpostorCosine * (1 + 1 / count) &&
           (freedom < kMinDegreesOfFreedom ||
            1 - scatter.trace() / freedom >= shared + kMinGenuineMargin);
  }

  float length;  // Of the weights, on average.
  float count;   // Of people.
  Eigen::Index freedom;
  Matrix scatter;    // Within people.
  RowVector centre;  // Of the people.
  float shared = 0;  // The mean cosine between different people.
};

// Whitens the weighted mean of the base model's and the set's within-class scatter. The symmetric
// square root preserves the order of the weights.
Matrix ComputeWhitening(const SetStatistics& statistics, const v1::MatchCalibration& calibration) {
  const Eigen::Index side = statistics.scatter.rows();
  const double base_variance = (1 - std::tanh(calibration.genuine_mean())) / side;
  const Eigenpairs<double> pairs =
      ComputeLeadingEigenpairs<double>(statistics.scatter.cast<double>(), side);
  const Matrix axes = pairs.vectors.cast<float>();
  Matrix scaled = axes;
  for (Eigen::Index i = 0; i < side; ++i) {
    scaled.row(i) /= std::sqrt(1 + std::max(pairs.values[i], 0.0) / (kBaseImages * base_variance));
  }
  return axes.transpose() * scaled;
}

// Returns the minimum-norm change of the mean descriptor that removes the set's common offset. The
// offset is shrunk for few people, whose mean mostly reflects their identities.
RowVector ComputeMeanShift(const SetStatistics& statistics, const Matrix& matrix) {
  const float evidence = std::max(statistics.shared, 0.0F) * statistics.count;
  const Matrix shift =
      statistics.centre * (statistics.length * evidence / (evidence + kBasePeople));
  const Matrix change = SolvePositiveDefinite(matrix * matrix.transpose(), shift) * matrix;
  return change;
}

}  // namespace

absl::StatusOr<std::optional<Adaptation>> Adapt(const TrainingSet& set, InputKind input,
                                                const TrainOptions& options) {
  // A base that the caller named is never replaced silently.
  const auto decline = [&](std::string_view reason) -> absl::StatusOr<std::optional<Adaptation>> {
    if (!options.base) return std::nullopt;
    return Error(v1::DATA_INVALID, "--base cannot be adapted: ", reason);
  };
  if (RequestsCustomFeatures(options)) return decline("other flags ask for different features");
  if (set.size() >= kMinImagesFromScratch && !options.base) return std::nullopt;
  if (input == InputKind::kAligned) {
    FS_ASSIGN_OR_RETURN(const bool whole, ContainsWholeFaces(set));
    if (!whole) return decline("the images are not whole faces");
  }
  FS_ASSIGN_OR_RETURN(const Spec base, ReadModelFile(options.base.value_or(StockModelBytes())));
  const Spec::AffineMap& map = base.channels(0).map();
  if (base.input() != Spec::PHOTO || base.metric() != Spec::COSINE || base.channels_size() > 1 ||
      map.description().has_pixels() || !map.has_matrix() || !base.has_face_test()) {
    return Error(v1::MODEL_UNSUITABLE, "only a default or network model of photos can be adapted");
  }
  Description description = map.description();
  if (description.has_histograms()) {
    description.mutable_histograms()->set_finds_face(input == InputKind::kAligned);
  }
  const RowVector mean = RowVector::Map(map.mean().data(), map.mean_size());
  const Matrix matrix =
      Matrix::Map(UnpackMatrix(map.matrix()).data(), map.matrix().rows(), map.mean_size());

  FS_ASSIGN_OR_RETURN(Matrix points,
                      ComputeCoordinates(DescribeSet(set, description), mean, matrix));
  const SetStatistics statistics(std::move(points), GroupBy(set));
  if (!statistics.SeparatesPeople()) return decline("it does not tell these labels apart");
  Adaptation adaptation{base.channels(0), {}, base.face_test(), base.network_name()};
  adaptation.face_test.mutable_screen()
      ->mutable_description()
      ->mutable_histograms()
      ->set_finds_face(input == InputKind::kAligned);
  *adaptation.channel.mutable_map() =
      PackMap(description, mean + ComputeMeanShift(statistics, matrix),
              ComputeWhitening(statistics, base.calibration()) * matrix, Precision::kByte);
  auto calibration = InheritCalibration(base, adaptation.channel.map());
  if (!calibration) return decline("its calibration does not carry over");
  adaptation.calibration = *std::move(calibration);
  return adaptation;
}

}  // namespace facespace
