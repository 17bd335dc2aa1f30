#include "tests/bench/service/loads.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/image/codec.h"
#include "core/image/mat.h"
#include "core/image/transform.h"
#include "proto/limits.h"
#include "tests/support/status.h"

namespace facespace {

std::string EncodeAs(const char* extension, const cv::Mat& image) {
  std::vector<uint8_t> bytes;
  cv::imencode(extension, image, bytes,
               {cv::IMWRITE_JPEG_QUALITY, 90, cv::IMWRITE_WEBP_QUALITY, 80});
  return {bytes.begin(), bytes.end()};
}

std::string TrainOrlModel(std::vector<std::string> flags) {
  const TempDir directory;
  flags.insert(flags.begin(),
               {"facespace-model", "train", GetDataPath("orl"), "--out", directory / "model"});
  if (const ProcessResult result = RunProgram(flags); result.exit_code != 0) {
    throw std::runtime_error(result.err);
  }
  return ValueOrThrow(ReadFile(directory / "model", kMaxModelBytes));
}

std::vector<LoadSample> LoadSamples(const char* set, size_t count) {
  return ValueOrThrow(ReadSamples(GetDataPath(set), count));
}

std::vector<LoadSample> LoadMirroredOrl() {
  std::vector<LoadSample> samples = LoadSamples("orl", 400);
  for (LoadSample& sample : samples) {
    sample.input.set_image(
        EncodeAs(".pgm", View(Mirror(ValueOrThrow(DecodeImage(sample.input.image()))))));
  }
  return samples;
}

LoadSample MakeEnlargedPhoto(const LoadSample& source, Size size) {
  const int side = std::min(size.width, size.height);
  cv::Mat image;
  cv::copyMakeBorder(View(Resize(ValueOrThrow(DecodeImage(source.input.image())), {side, side})),
                     image, 0, size.height - side, 0, size.width - side, cv::BORDER_REPLICATE);
  cv::Mat grain(image.size(), CV_8UC1);
  cv::RNG(1).fill(grain, cv::RNG::UNIFORM, 0, 16);
  cv::cvtColor(image + grain, image, cv::COLOR_GRAY2BGR);
  cv::multiply(image, cv::Scalar(0.7, 0.85, 1), image);
  LoadSample photo{source.label, {}};
  photo.input.set_image(EncodeAs(".jpg", image));
  return photo;
}

Workload MakeIdentifyWorkload(const TestServer& server, std::vector<LoadSample> samples,
                              const ScenarioOptions& options) {
  return ValueOrThrow(Scenario(server.client(), options, std::move(samples)).Prepare("identify"));
}

Workload MakeUncheckedIdentifyWorkload(const std::vector<LoadSample>& probes) {
  std::vector<Step> steps;
  for (const LoadSample& probe : probes) {
    v1::IdentifyRequest request;
    *request.mutable_input() = probe.input;
    steps.push_back(MakeStep("Identify", request));
    steps.back().response_type = nullptr;
  }
  return MakeRoundRobinWorkload(std::move(steps));
}

LoadPlan MakeSaturatingPlan(double seconds) {
  return {.seconds = seconds,
          .warmup_seconds = 0.25,
          .concurrency = 32 * GetCoreCount(),
          .connections = GetCoreCount(),
          .threads = (GetCoreCount() + 1) / 2};
}

LoadResult RunLoadOrThrow(const ClientOptions& options, const Workload& workload,
                          const LoadPlan& plan, const LoadProgressCallback& watch) {
  LoadResult run = RunLoad(options, workload, plan, watch);
  if (!run.by_reason.empty()) throw std::runtime_error(run.by_reason.begin()->second.first_message);
  if (!run.clean()) throw std::runtime_error("an answer changed under load");
  return run;
}

}  // namespace facespace
