#include "core/locate/stage.h"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "core/image/mat.h"
#include "core/locate/face_frame.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The logarithm turns a change of exposure into an offset, which the zero-sum first layer ignores.
// Adding 20 limits the amplification of noise in dark pixels.
const cv::Mat& GetLogLevelTable() {
  static const cv::Mat kLevels = [] {
    cv::Mat levels(1, 256, CV_32F);
    for (int i = 0; i < 256; ++i) levels.at<float>(i) = 3 * std::log((i + 20) / 128.0F);
    return levels;
  }();
  return kLevels;
}

}  // namespace

SimilarityTransform GetPatchToFace(const StageShape& shape) {
  return {1 / shape.face_px, Complex(1, 1) * ((1 - shape.patch_px) / (2 * shape.face_px))};
}

GreyImage ExtractPatch(const StageShape& shape, const Pyramid& photo,
                       const SimilarityTransform& frame) {
  return photo.Sample(frame * GetPatchToFace(shape), {shape.patch_px, shape.patch_px});
}

void AppendInput(const StageShape& shape, const GreyImage& image, Tensor& input) {
  input = {input.count + 1, image.height, image.width, 1, std::move(input.values)};
  const size_t start = input.values.size();
  input.values.resize(start + image.pixels.size());
  cv::Mat values(image.height, image.width, CV_32F, &input.values[start]);
  cv::LUT(View(image), GetLogLevelTable(), values);
  if (shape.is_sliding) return;
  // Standardise by the central pixels, to exclude the background.
  const int margin = std::lround((shape.patch_px - 0.75F * shape.face_px) / 2);
  const int side = shape.patch_px - 2 * margin;
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(values({margin, margin, side, side}), mean, deviation);
  const double gain = 1 / (deviation[0] + 0.08);
  values.convertTo(values, CV_32F, gain, -gain * mean[0]);
}

Landmarks ReadLandmarks(const StageShape& shape, const float* outputs) {
  Landmarks landmarks = kMeanLandmarks;
  // Clamping keeps every frame bounded for any input.
  const auto offset = [&](size_t i) {
    return std::clamp(shape.offset_unit * outputs[i], -1.F, 1.F);
  };
  for (size_t i = 0; i < landmarks.size(); ++i) {
    landmarks[i].x += offset(1 + 2 * i);
    landmarks[i].y += offset(2 + 2 * i);
  }
  return landmarks;
}

Detection ReadDetection(const StageShape& shape, const float* outputs,
                        const SimilarityTransform& frame) {
  const Landmarks landmarks = frame(ReadLandmarks(shape, outputs));
  return {outputs[0], landmarks, FitFaceFrame(landmarks)};
}

absl::StatusOr<std::vector<Detection>> RunStage(const StageShape& shape, const Network& network,
                                                const Pyramid& photo,
                                                std::span<const SimilarityTransform> frames,
                                                const CancellationToken& cancellation) {
  // Fills the rows of the Gemm kernel, and stays in the cache.
  constexpr size_t kBatchSize = 6;
  std::vector<Detection> detections;
  for (size_t first = 0; first < frames.size(); first += kBatchSize) {
    const auto batch = frames.subspan(first, std::min(kBatchSize, frames.size() - first));
    Tensor input;
    for (const SimilarityTransform& frame : batch)
      AppendInput(shape, ExtractPatch(shape, photo, frame), input);
    FS_ASSIGN_OR_RETURN(const Tensor output, RunNetwork(network, input, cancellation));
    for (size_t i = 0; i < batch.size(); ++i) {
      detections.push_back(ReadDetection(shape, &output.values[i * kStageOutputs], batch[i]));
    }
  }
  return detections;
}

}  // namespace facespace
