#include "tests/bench/search/inputs.h"

#include <cmath>

#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/image/mat.h"
#include "core/locate/find_faces.h"
#include "core/model/model.h"
#include "core/stock/stock_model.h"
#include "core/train/dataset/dataset.h"
#include "proto/limits.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

std::optional<OrlEigenfaces> TrainOnOrl() {
  const absl::StatusOr<Dataset> dataset = ReadDataset(GetDataPath("orl"));
  if (!dataset.ok()) return std::nullopt;
  OrlEigenfaces orl;
  int person = 0;
  for (const std::vector<size_t>& group : GroupByLabel(dataset->images)) {
    ++person;
    for (const size_t i : group) {
      const std::string bytes = ValueOrThrow(ReadFile(dataset->images[i].path, kMaxImageBytes));
      orl.images.push_back(View(ValueOrThrow(DecodeImage(bytes))).clone());
      orl.people.push_back(person);
    }
  }
  orl.recognizer = cv::face::EigenFaceRecognizer::create(kBenchDimensions);
  orl.recognizer->train(orl.images, orl.people);
  return orl;
}

}  // namespace

std::vector<float> MakeNormalRows(size_t rows, std::span<const float> deviations) {
  std::vector<float> values(rows * deviations.size());
  cv::RNG(1).fill(cv::Mat(values), cv::RNG::NORMAL, 0, 1);
  for (size_t at = 0; at < values.size(); at += deviations.size()) {
    for (size_t i = 0; i < deviations.size(); ++i) values[at + i] *= deviations[i];
  }
  return values;
}

const std::optional<OrlEigenfaces>& GetOrl() {
  static const std::optional<OrlEigenfaces> kOrl = TrainOnOrl();
  return kOrl;
}

std::vector<float> GetOrlDeviations() {
  std::vector<float> deviations;
  if (const auto& orl = GetOrl()) {
    for (const double variance : cv::Mat_<double>(orl->recognizer->getEigenValues())) {
      deviations.push_back(static_cast<float>(std::sqrt(variance)));
    }
  }
  return deviations;
}

std::vector<float> ComputeStockDeviations() {
  const absl::StatusOr<Dataset> lfw = ReadDataset(GetDataPath("lfw"));
  if (!lfw.ok()) return {};
  const std::shared_ptr<const Model> model = ValueOrThrow(Model::Parse(StockModelBytes()));
  cv::Mat weights;
  for (size_t i = 0; i < lfw->images.size(); i += 9) {
    const std::string bytes = ValueOrThrow(ReadFile(lfw->images[i].path, kMaxImageBytes));
    const auto face =
        ChooseFace(ValueOrThrow(FindFaces(InputKind::kPhoto, {bytes})), FaceChoice::kCentral);
    if (face.ok()) weights.push_back(cv::Mat(model->Project(face->crop).weights, true).t());
  }
  std::vector<float> deviations;
  for (int i = 0; i < weights.cols; ++i) {
    cv::Scalar mean, deviation;
    cv::meanStdDev(weights.col(i), mean, deviation);
    deviations.push_back(static_cast<float>(deviation[0]));
  }
  return deviations;
}

}  // namespace facespace
