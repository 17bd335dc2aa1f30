// cluster_bench [accuracy|scale [MODEL_FILE]]: the accuracy of `facespace cluster` on LFW, and the
// time and memory of 100,000 faces. The default model is the stock one.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>
#include <print>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/file.h"
#include "core/train/dataset/dataset.h"
#include "proto/limits.h"
#include "tests/galleries/pair_counter.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

constexpr size_t kMaxPhotosPerPerson = 20;
constexpr int kScaleFaceCount = 100'000;
constexpr int kItemsPerMessage = 10'000;

void PrintResult(std::string_view name, const PairCounter& counter,
                 std::chrono::steady_clock::time_point start, TestServer& server) {
  std::println(
      "{}: {} people in {} groups, pair precision {:.2f}%, recall {:.2f}%, {:.1f} s, server peak "
      "{:.0f} MiB",
      name, counter.person_count(), counter.group_count(), 100 * counter.precision(),
      100 * counter.recall(),
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
      GetPeakResidentMib(server.process().pid()));
}

// Returns the cluster of each line's first column.
std::map<std::string, std::string> RunClusterCommand(const TestServer& server,
                                                     const std::vector<std::string>& arguments) {
  const ProcessResult result = server.Cli(arguments);
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  std::map<std::string, std::string> clusters;
  for (const absl::string_view line : absl::StrSplit(result.out, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> columns = absl::StrSplit(line, '\t');
    clusters[columns.at(0)] = columns.at(2);
  }
  return clusters;
}

// Takes every second person, from the second. The settings were chosen on the others.
void MeasureAccuracy(const std::string& model) {
  if (!std::filesystem::exists(GetDataPath("lfw"))) return std::println("missing data set: lfw");
  const Dataset dataset = ValueOrThrow(ReadDataset(GetDataPath("lfw")));
  const std::vector<std::vector<size_t>> people = GroupByLabel(dataset.images);
  std::vector<LabelledImage> photos;
  for (size_t person = 1; person < people.size(); person += 2) {
    for (size_t i = 0; i < std::min(people[person].size(), kMaxPhotosPerPerson); ++i) {
      photos.push_back(dataset.images[people[person][i]]);
    }
  }
  std::ranges::shuffle(photos, std::mt19937(1));
  std::vector<std::string> arguments = {"cluster", "--face", "central"};
  for (const LabelledImage& photo : photos) arguments.push_back(photo.path);
  TestServer server(model);
  const auto start = std::chrono::steady_clock::now();
  std::map<std::string, std::string> clusters = RunClusterCommand(server, arguments);
  PairCounter counter;
  for (const LabelledImage& photo : photos) counter.Add(photo.label, clusters[photo.path]);
  PrintResult(Cat(photos.size(), " photos of LFW"), counter, start, server);
}

// Half of the faces are of 20 people, a quarter of people with 10 faces each, and the rest of
// people with one.
std::string GetPlantedPerson(int face) {
  if (face % 2 == 0) return Cat("family ", face / 2 % 20);
  return face % 4 == 1 ? Cat("friend ", face / 40) : Cat("stranger ", face);
}

// Unit vectors of varied quality. Two of one person have a mean cosine of about 0.65, as LFW's have
// under sface.
std::vector<v1::Input> MakePlantedFaces(const v1::ModelInfo& model) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::uniform_real_distribution<float> noise_levels(0.45F, 1.05F);
  std::map<std::string, std::vector<float>> centres;
  std::vector<v1::Input> inputs(kScaleFaceCount);
  for (int face = 0; face < kScaleFaceCount; ++face) {
    std::vector<float>& centre = centres[GetPlantedPerson(face)];
    while (std::ssize(centre) < model.dimensions()) centre.push_back(normal(random));
    v1::Weights& weights = *inputs[face].mutable_weights();
    weights.set_model_id(model.model_id());
    const float noise_level = noise_levels(random);
    for (const float value : centre) weights.add_values(value + noise_level * normal(random));
    const float length = std::sqrt(std::inner_product(
        weights.values().begin(), weights.values().end(), weights.values().begin(), 0.0F));
    for (float& value : *weights.mutable_values()) value /= length;
  }
  return inputs;
}

void MeasureStream(TestServer& server, const std::vector<v1::Input>& inputs) {
  const auto start = std::chrono::steady_clock::now();
  auto stream = server.client().ClusterStream();
  v1::ClusterResponse response;
  for (auto next = inputs.begin(); next != inputs.end(); next += kItemsPerMessage) {
    v1::ClusterRequest request;
    request.mutable_items()->Add(next, next + kItemsPerMessage);
    request.set_more(next + kItemsPerMessage != inputs.end());
    stream.Write(request);
    response = stream.Read().value_or(v1::ClusterResponse());
  }
  stream.Close();
  ValueOrThrow(stream.Finish());
  PairCounter counter;
  for (const v1::FaceGroup& group : response.groups()) {
    for (const v1::ClusteredFace& face : group.faces())
      counter.Add(GetPlantedPerson(face.item()), Cat(face.cluster()));
  }
  PrintResult("100,000 weight vectors sent to Cluster", counter, start, server);
}

void MeasureStored(TestServer& server, const std::vector<v1::Input>& inputs) {
  v1::EnrollBatch batch;
  batch.set_all_or_nothing(true);
  for (int face = 0; face < kScaleFaceCount; ++face) {
    v1::EnrollRequest& request = *batch.add_items();
    request.set_subject(Cat("visitor ", face));
    request.set_learned(true);
    request.set_source(Cat(face));
    *request.mutable_input() = inputs[face];
    if (batch.items_size() < kItemsPerMessage) continue;
    ValueOrThrow(server.client().EnrollBatch(batch));
    batch.clear_items();
  }
  const auto start = std::chrono::steady_clock::now();
  PairCounter counter;
  for (const auto& [source, cluster] : RunClusterCommand(server, {"cluster", "--stored"})) {
    counter.Add(GetPlantedPerson(std::stoi(source)), cluster);
  }
  PrintResult("100,000 learned faces by `cluster --stored`", counter, start, server);
}

void MeasureScale(const std::string& model) {
  TestServer server(model);
  const std::vector<v1::Input> inputs =
      MakePlantedFaces(ValueOrThrow(server.client().GetStatus()).model());
  MeasureStream(server, inputs);
  MeasureStored(server, inputs);
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) {
  const auto is_selected = [&](std::string_view part) { return argc < 2 || argv[1] == part; };
  const std::string model =
      argc > 2 ? facespace::ValueOrThrow(facespace::ReadFile(argv[2], facespace::kMaxModelBytes))
               : "";
  if (is_selected("accuracy")) facespace::MeasureAccuracy(model);
  if (is_selected("scale")) facespace::MeasureScale(model);
}
