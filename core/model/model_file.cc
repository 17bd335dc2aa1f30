#include "core/model/model_file.h"

#include <algorithm>
#include <cmath>

#include "core/base/hash.h"
#include "core/image/transform.h"
#include "core/locate/face_frame.h"
#include "core/model/inherit_calibration.h"
#include "core/model/pipeline.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

constexpr char kMagic[] = "facespace model";
constexpr uint32_t kFormatVersion = 2;

}  // namespace

absl::StatusOr<std::string> WriteModelFile(Spec spec) {
  FS_RETURN_IF_ERROR(CheckSpec(spec));
  const Pipeline pipeline(spec);
  FS_RETURN_IF_ERROR(pipeline.CheckDescriptors());
  const std::vector<float> weights = pipeline.Project(MakeTestPattern()).weights;
  spec.mutable_test_weights()->Assign(weights.begin(), weights.end());
  if (spec.ByteSizeLong() + 100 > kMaxModelBytes) {
    return Error(v1::LIMIT_EXCEEDED, "the model would be over ", kMaxModelBytes >> 20,
                 " MiB: lower --components or --size");
  }
  return SerializeModelFile(spec);
}

std::string SerializeModelFile(const Spec& spec) {
  v1::ModelFile file;
  file.set_magic(kMagic);
  file.set_format_version(kFormatVersion);
  file.set_spec(spec.SerializeAsString());
  file.set_checksum(ComputeSha256(file.spec()));
  return file.SerializeAsString();
}

absl::StatusOr<Spec> ReadModelFile(std::string_view bytes) {
  // The magic is the first field, after a byte each for its tag and its length.
  if (bytes.size() < 2 || !bytes.substr(2).starts_with(kMagic)) {
    return Error(v1::MODEL_INVALID, "this is not a facespace model file",
                 bytes.empty() ? ": it is empty" : "");
  }
  v1::ModelFile file;
  if (bytes.size() > kMaxModelBytes || !file.ParseFromArray(bytes.data(), bytes.size())) {
    return Error(v1::MODEL_INVALID, "the model file is damaged or truncated");
  }
  if (file.format_version() > kFormatVersion) {
    return Error(v1::FORMAT_TOO_NEW, "the model file has format ", file.format_version(),
                 ", and this facespace reads up to ", kFormatVersion, ": upgrade it");
  }
  Spec spec;
  if (file.format_version() == 0 || file.checksum() != ComputeSha256(file.spec()) ||
      !spec.ParseFromString(file.spec())) {
    return Error(v1::MODEL_INVALID, "the model file is damaged: its checksum does not match");
  }
  FS_RETURN_IF_ERROR(CheckSpec(spec));
  if (file.format_version() == 1) InheritStockCalibration(spec);
  return spec;
}

bool SupportsCohort(const Spec& spec) {
  return spec.metric() == Spec::COSINE && spec.reduction() == Spec::NEAREST_FACE;
}

bool SupportsQualityModel(const Spec& spec) {
  return SupportsCohort(spec) && spec.channels_size() == 1 && spec.channels(0).unit_norm() &&
         spec.channels(0).weight() == 1;
}

Crop MakeTestPattern() {
  Crop crop{MakeBlankImage(kCropSize),
            SimilarityTransform::FromPointPairs(GetEyeCentres(kMeanLandmarks),
                                                kCropEyes)(kMeanLandmarks)};
  const auto ramp = [](int phase) { return std::abs(phase % 128 - 64); };
  for (int y = 0; y < kCropSize.height; ++y) {
    for (int x = 0; x < kCropSize.width; ++x) {
      crop.image.pixels[y * kCropSize.width + x] =
          30 + ramp(3 * x + y) + ramp((x * x + 2 * y * y) / 32) + ramp(x * y / 16 + 5 * y);
    }
  }
  return crop;
}

Spec::Matrix PackMatrix(std::span<const float> values, int rows, Precision precision) {
  Spec::Matrix matrix;
  matrix.set_rows(rows);
  if (precision == Precision::kFloat) {
    matrix.mutable_values()->Add(values.begin(), values.end());
    return matrix;
  }
  for (int i = 0; i < rows; ++i) {
    const std::span<const float> row =
        values.subspan(values.size() / rows * i, values.size() / rows);
    float largest = 0;
    for (const float value : row) largest = std::max(largest, std::abs(value));
    matrix.add_scales(largest / 127);
    for (const float value : row) {
      matrix.mutable_codes()->push_back(largest > 0 ? std::lrint(value / largest * 127) : 0);
    }
  }
  return matrix;
}

std::vector<float> UnpackMatrix(const Spec::Matrix& matrix) {
  std::vector<float> values(matrix.values().begin(), matrix.values().end());
  values.reserve(matrix.codes().size());
  const char* code = matrix.codes().data();
  for (const float scale : matrix.scales()) {
    for (size_t left = matrix.codes().size() / matrix.rows(); left > 0; --left) {
      values.push_back(static_cast<int8_t>(*code++) * scale);
    }
  }
  return values;
}

}  // namespace facespace
