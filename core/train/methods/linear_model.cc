#include "core/train/methods/linear_model.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/image/transform.h"
#include "core/train/methods/calibrate.h"
#include "core/train/methods/face_test.h"
#include "core/train/methods/fit.h"
#include "proto/errors.h"

namespace facespace {
namespace {

absl::Status CheckLinear(const LinearModel& linear, const Description& description) {
  FS_RETURN_IF_ERROR(CheckDescription(description));
  const size_t length = CountFeatures(description);
  const size_t rows = linear.matrix.size() / length;
  if (linear.mean.size() != length || rows == 0 || linear.matrix.size() != rows * length ||
      (!linear.eigenvalues.empty() && linear.eigenvalues.size() != rows) ||
      linear.weights.size() != linear.people.size() * rows) {
    return Error(v1::MODEL_INVALID,
                 "the mean, matrix, eigenvalues and weights do not agree in size");
  }
  for (const auto* values : {&linear.mean, &linear.matrix, &linear.eigenvalues, &linear.weights}) {
    if (!std::ranges::all_of(*values, [](float value) { return std::isfinite(value); })) {
      return Error(v1::MODEL_INVALID, "the model holds a number that is not finite");
    }
  }
  return absl::OkStatus();
}

// The known faces as their weights picture them, which is all that is left of the training images.
TrainingSet ReconstructFaces(const LinearModel& linear, const Pca& pca) {
  std::vector<Example> examples;
  examples.reserve(linear.people.size());
  for (const int person : linear.people) examples.push_back({Cat(person)});
  return {std::move(examples), [&](size_t index) {
            RowVector values = pca.mean;
            for (Eigen::Index k = 0; k < pca.axes.rows(); ++k) {
              values += linear.weights[index * pca.axes.rows() + k] * pca.axes.row(k);
            }
            GreyImage image = MakeBlankImage(linear.size);
            std::ranges::transform(values, image.pixels.begin(), [](float value) {
              return std::clamp(value + 0.5F, 0.0F, 255.0F);
            });
            return CropAligned(std::move(image));
          }};
}

absl::Status AddImportedSpace(const LinearModel& linear, const Description& description,
                              Spec& spec) {
  const auto rows = static_cast<Eigen::Index>(linear.eigenvalues.size());
  Pca pca;
  pca.mean = RowVector::Map(linear.mean.data(), linear.mean.size());
  pca.axes = Matrix::Map(linear.matrix.data(), rows, pca.mean.size());
  pca.variances = Eigen::VectorXf::Map(linear.eigenvalues.data(), rows).cast<double>();
  // OpenCV keeps a last component whose eigenvalue is rounding error, of either sign.
  pca.variances = pca.variances.cwiseMax(1e-4 * std::max(pca.variances.maxCoeff(), 1.0));
  pca.total_variance = pca.variances.sum();
  *spec.add_face_spaces() = PackFaceSpace(pca, description, Precision::kFloat);
  spec.mutable_channels(0)->mutable_coordinates()->set_face_space(0);
  if (linear.people.empty()) return absl::OkStatus();
  FS_ASSIGN_OR_RETURN(Spec::FaceTest test, FitFaceTest(spec, ReconstructFaces(linear, pca), {}));
  *spec.mutable_face_test() = std::move(test);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> BuildLinearModel(const LinearModel& linear) {
  const Description description =
      MakePixelDescription(MakeRegion({}, linear.size), Normalization::kNone);
  FS_RETURN_IF_ERROR(CheckLinear(linear, description));
  const auto rows = static_cast<int>(linear.matrix.size() / linear.mean.size());
  Spec spec;
  spec.set_method(linear.method);
  spec.set_training_images(linear.people.size());
  spec.set_training_people(std::set(linear.people.begin(), linear.people.end()).size());
  Spec::Channel& channel = *spec.add_channels();
  channel.set_weight(1);
  if (linear.eigenvalues.empty()) {
    *channel.mutable_map() =
        PackMap(description, RowVector::Map(linear.mean.data(), linear.mean.size()),
                Matrix::Map(linear.matrix.data(), rows, linear.mean.size()), Precision::kFloat);
  } else {
    FS_RETURN_IF_ERROR(AddImportedSpace(linear, description, spec));
  }
  *spec.mutable_calibration() =
      CalibrateMatching({.dimensions = rows}, {}, {linear.weights, linear.people});
  return WriteModelFile(std::move(spec));
}

}  // namespace facespace
