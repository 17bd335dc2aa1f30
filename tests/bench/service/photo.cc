// Latency from photo bytes to a verdict, and accuracy, compared with dlib's ResNet pipeline.

#include <map>
#include <sstream>

#include "client/load/fill.h"
#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/train/dataset/pairs.h"
#include "proto/limits.h"
#include "tests/bench/search/inputs.h"
#include "tests/bench/search/timing.h"
#include "tests/bench/service/loads.h"
#include "tests/bench/service/sections.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kPhotoRounds = 5;
constexpr double kDlibThreshold = 0.6;  // dlib's recommended threshold.

struct DlibResult {
  std::string version;
  Timings ms;
  std::vector<std::vector<float>> values;
};

// Returns nullopt if dlib cannot be installed.
std::optional<DlibResult> RunDlib(std::vector<std::string> files) {
  files.insert(files.begin(), {FACESPACE_DLIB_PEER, FACESPACE_DLIB_PREFIX});
  const ProcessResult result = RunProgram(files);
  if (result.exit_code == 3) return std::nullopt;
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  DlibResult faces;
  std::istringstream output(result.out);
  output >> faces.version;
  for (double ms = 0; output >> ms;) {
    faces.ms.values.push_back(ms);
    for (float& value : faces.values.emplace_back(kBenchDimensions)) output >> value;
  }
  return faces;
}

// Measures rank-1 accuracy with each person's first photo enrolled.
void CompareOnOrl(const TestServer& server) {
  const std::vector<LoadSample> orl = LoadSamples("orl", 400);
  std::vector<std::string> files;
  files.reserve(orl.size());
  for (const LoadSample& sample : orl) {
    files.push_back(server.Save(Cat("orl/", files.size(), ".png"),
                                EncodePng(ValueOrThrow(DecodeImage(sample.input.image())))));
  }
  const DlibResult dlib_result = *RunDlib(files);
  std::map<std::string, size_t> enrolled;
  for (size_t i = 0; i < orl.size(); ++i) {
    if (!enrolled.emplace(orl[i].label, i).second) continue;
    ValueOrThrow(
        server.client().Enroll(MakeSampleEnrollRequest("orl", orl[i].label, orl[i].input)));
  }
  int ours = 0, theirs = 0;
  for (size_t i = 0; i < orl.size(); ++i) {
    if (enrolled[orl[i].label] == i) continue;
    const auto response =
        ValueOrThrow(server.client().Identify(MakeIdentifyRequest(orl[i].input.image(), 1, "orl")));
    ours += response.faces_size() > 0 && response.faces(0).candidates(0).subject() == orl[i].label;
    const auto nearest = std::ranges::min_element(enrolled, {}, [&](const auto& person) {
      return cv::norm(dlib_result.values[i], dlib_result.values[person.second]);
    });
    theirs += nearest->first == orl[i].label;
  }
  const double probes = orl.size() - enrolled.size();
  absl::PrintF("ORL from one photo each, top candidate right: facespace %.1f%%, dlib %.1f%%\n",
               100 * ours / probes, 100 * theirs / probes);
}

}  // namespace

void BenchPhoto() {
  const Dataset lfw = ValueOrThrow(ReadDataset(GetDataPath("lfw")));
  std::vector<ImagePair> pairs = ValueOrThrow(ReadPairs(GetDataPath("lfw-pairs.txt"), lfw));
  std::erase_if(pairs, [last = pairs.back().fold](const auto& pair) { return pair.fold != last; });
  const TestServer server(/*model=*/"");
  ValueOrThrow(FillGallery(server.client(), "", LoadSamples("lfw", 400), 400));

  Timings ours, theirs, ratios;
  std::string version;
  int correct_count = 0;
  for (int round = 0; round < kPhotoRounds; ++round) {
    std::vector<std::string> files;
    std::vector<bool> same;
    for (size_t i = round; i < pairs.size(); i += kPhotoRounds) {
      const LabelledImage &first = lfw.images[pairs[i].first],
                          &second = lfw.images[pairs[i].second];
      files.insert(files.end(), {first.path, second.path});
      same.push_back(first.label == second.label);
    }
    const std::optional<DlibResult> dlib_result = RunDlib(files);
    if (!dlib_result)
      return void(absl::PrintF("photo: skipped, since dlib's weights need micromamba\n"));
    for (size_t i = 0; i < same.size(); ++i) {
      correct_count += (cv::norm(dlib_result->values[2 * i], dlib_result->values[2 * i + 1]) <
                        kDlibThreshold) == same[i];
    }
    Timings ms;
    for (const std::string& file : files) {
      v1::IdentifyRequest request =
          MakeIdentifyRequest(ValueOrThrow(ReadFile(file, kMaxImageBytes)));
      request.mutable_input()->set_face(v1::FACE_CHOICE_CENTRAL);
      ms.values.push_back(Milliseconds([&] { ValueOrThrow(server.client().Identify(request)); }));
    }
    version = dlib_result->version;
    ours.values.push_back(ms.median());
    theirs.values.push_back(dlib_result->ms.median());
    ratios.values.push_back(dlib_result->ms.median() / ms.median());
  }
  absl::PrintF(
      "The central face of a 250x250 photo, one at a time. Median ms (quartiles) of %d rounds.\n"
      "facespace      %s, to a verdict among 400 faces, over gRPC\n"
      "dlib %-9s %s, to its 128 values, in process\nratio          %s\n"
      "Those %d LFW pairs: dlib %.1f%%. The stock model was trained on them; see its card.\n",
      kPhotoRounds, ours.Text(), version, theirs.Text(), ratios.Text(), pairs.size(),
      100.0 * correct_count / pairs.size());
  CompareOnOrl(server);
}

}  // namespace facespace
