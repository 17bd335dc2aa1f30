// Identify under each method and metric.

#include "client/load/fill.h"
#include "core/gallery/gallery.h"
#include "core/image/codec.h"
#include "core/search/distance.h"
#include "tests/bench/features/sections.h"
#include "tests/bench/features/table.h"
#include "tests/bench/service/loads.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kFacesPerSubject = 10;

void PrintMethod(const std::vector<std::string>& flags) {
  const std::string file = TrainOrlModel(flags);
  const std::shared_ptr<const Model> model = ValueOrThrow(Model::Parse(file));
  const TestServer server(file);
  std::vector<LoadSample> faces =
      ValueOrThrow(ProjectSamples(server.client(), LoadSamples("orl", 400)));
  const ImpostorGenerator strangers(faces);
  const std::string probe = LoadMirroredOrl()[0].input.image();
  const auto project = [&] {
    return model->Project(CropAligned(ValueOrThrow(DecodeImage(probe)))).weights;
  };
  const std::string name = flags.size() > 2 ? Cat(flags[1], " ", flags.back()) : flags[1];

  GalleryWriter writer(model);
  size_t enrolled = 0;
  for (const size_t count : {400, 4000}) {
    while (faces.size() < count) {
      *faces.emplace_back().input.mutable_weights() = strangers.Draw(faces.size());
    }
    for (v1::EnrollBatch batch; enrolled < count;) {
      const int64_t subject = 1 + enrolled / kFacesPerSubject;
      const v1::Input& input = faces[enrolled++].input;
      writer.Add(subject, enrolled, WeightsOf(input));
      *batch.add_items() = MakeSampleEnrollRequest("", Cat(subject), input);
      batch.set_all_or_nothing(true);
      if (batch.items_size() == 400)
        ValueOrThrow(server.client().EnrollBatch(std::exchange(batch, {})));
    }
    const std::shared_ptr<const Gallery> gallery = writer.Publish();
    const std::vector<float> weights = project();
    const double scan_ms = MeasureMedianMs([&] {
      for (const LoadSample& face : faces) {
        Distance(model->matching().metric, weights, WeightsOf(face.input));
      }
    });
    PrintFeature({.name = Cat(name, ", ", count, " x ", weights.size()),
                  .library = [&] { gallery->Identify(project(), {}); },
                  .method = "Identify",
                  .request = Shared(MakeIdentifyRequest(probe)),
                  .baseline = {"projection and brute force", MeasureMedianMs(project) + scan_ms}},
                 &server);
  }
}

}  // namespace

void BenchMethods() {
  PrintHeading("Identify, faces x weights");
  for (const auto& [name, method] : MethodNames()) {
    if (method != Method::kEigenfaces) PrintMethod({"--method", name});
  }
  for (const auto& [name, metric] : MetricNames()) {
    PrintMethod({"--method", "eigenfaces", "--components", "128", "--metric", name});
  }
}

}  // namespace facespace
