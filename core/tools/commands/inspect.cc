#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "absl/strings/str_format.h"
#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/train/dataset/table.h"
#include "core/train/eval/format.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct InspectFlags {
  std::string model;
  std::string directory;
  int eigenfaces = 50;
  bool json = false;
};

double GetRetainedVariance(const FaceSpace& space) {
  return std::accumulate(space.eigenvalues.begin(), space.eigenvalues.end(), 0.0) /
         space.total_variance;
}

std::string GetMetricName(Metric metric) {
  return metric == Metric::kL2 ? "l2" : metric == Metric::kL1 ? "l1" : "cosine";
}

void PrintModel(const Model& model) {
  const Matching& matching = model.matching();
  PrintFact("Model id", model.id());
  PrintFact("Method", DescribeMethod(model));
  PrintFact("Input", GetName(InputNames(), model.input_kind()));
  PrintFact("Trained on",
            Cat(model.training_images(), " images of ", model.training_people(), " people"));
  PrintFact("Weights", Cat(matching.dimensions, " a face, from ", model.channel_count(),
                           model.channel_count() == 1 ? " channel" : " channels"));
  PrintFact("Distance",
            Cat(GetMetricName(matching.metric), ", to a subject's ",
                matching.reduction == Reduction::kSubspace ? "subspace" : "nearest face"));
  PrintFact("Cohort", DescribeCohort(model));
  if (model.face_spaces().empty())
    PrintFact("Face space", "none, so no face score, reconstruction or scan");
  for (const FaceSpace& space : model.face_spaces()) {
    PrintFact("Face space",
              Cat(space.name, ": ", FormatSize(space.size), ", normalisation ",
                  GetName(NormalizationNames(), space.normalization),
                  space.mask ? ", masked, " : ", ", space.components(), " components with ",
                  FormatPercent(GetRetainedVariance(space)), " of the variance"));
  }
  if (std::isfinite(model.max_face_distance())) {
    PrintFact("Not a face", Cat("beyond ", model.max_face_distance(), " from face space"));
  }
}

void PrintModelJson(const Model& model) {
  auto spaces = nlohmann::ordered_json::array();
  for (const FaceSpace& space : model.face_spaces()) {
    spaces.push_back({{"name", space.name},
                      {"feature", space.feature},
                      {"width", space.size.width},
                      {"height", space.size.height},
                      {"normalization", GetName(NormalizationNames(), space.normalization)},
                      {"mask", space.mask},
                      {"components", space.components()},
                      {"varianceKept", GetRetainedVariance(space)}});
  }
  std::cout << FormatJsonLine({{"modelId", model.id()},
                               {"method", model.method()},
                               {"adapted", model.adapted()},
                               {"input", GetName(InputNames(), model.input_kind())},
                               {"trainingImages", model.training_images()},
                               {"trainingPeople", model.training_people()},
                               {"dimensions", model.matching().dimensions},
                               {"channels", model.channel_count()},
                               {"metric", GetMetricName(model.matching().metric)},
                               {"subspace", model.matching().reduction == Reduction::kSubspace},
                               {"maxFaceDistance", model.max_face_distance()},
                               {"faceSpaces", spaces}});
}

std::string FormatCsvRows(std::span<const float> numbers, size_t columns) {
  std::string text;
  for (size_t i = 0; i < numbers.size(); ++i) {
    absl::StrAppendFormat(&text, "%.9g%c", numbers[i], (i + 1) % columns == 0 ? '\n' : ',');
  }
  return text;
}

absl::Status ExportSpace(const FaceSpace& space, int max_count,
                         const std::filesystem::path& directory) {
  FS_RETURN_IF_ERROR(CreateDirectory(directory));
  FS_RETURN_IF_ERROR(WriteFileAtomically(directory / "mean.png", EncodePng(space.MeanImage())));
  FS_RETURN_IF_ERROR(
      WriteFileAtomically(directory / "mean.csv", FormatCsvRows(space.mean, space.size.width)));
  const int count = std::min(max_count, space.components());
  for (int i = 0; i < count; ++i) {
    FS_RETURN_IF_ERROR(WriteFileAtomically(directory / absl::StrFormat("eigenface-%03d.png", i + 1),
                                           EncodePng(space.EigenfaceImage(i))));
  }
  const size_t pixels = space.mean.size();
  FS_RETURN_IF_ERROR(
      WriteFileAtomically(directory / "eigenfaces.csv",
                          FormatCsvRows(std::span(space.basis).first(count * pixels), pixels)));
  std::string table = "space,component,eigenvalue,share,cumulative_share\n";
  double kept = 0;
  for (int i = 0; i < space.components(); ++i) {
    const double share = space.eigenvalues[i] / space.total_variance;
    kept += share;
    absl::StrAppendFormat(&table, "%s,%d,%.9g,%.6g,%.6g\n", FormatCell(space.name), i + 1,
                          space.eigenvalues[i], share, kept);
  }
  return WriteFileAtomically(directory / "eigenvalues.csv", table);
}

absl::Status RunInspect(const InspectFlags& flags, ProgressBar& /*bar*/) {
  FS_ASSIGN_OR_RETURN(const auto model, LoadModel(flags.model));
  (flags.json ? PrintModelJson : PrintModel)(*model);
  if (flags.directory.empty()) return absl::OkStatus();
  const std::vector<FaceSpace>& spaces = model->face_spaces();
  if (spaces.empty()) return Error(v1::MODEL_UNSUITABLE, "--export: the model has no face space");
  const std::filesystem::path directory = flags.directory;
  for (size_t i = 0; i < spaces.size(); ++i) {
    FS_RETURN_IF_ERROR(ExportSpace(spaces[i], flags.eigenfaces,
                                   i == 0 ? directory : directory / Cat("space-", i + 1)));
  }
  if (!flags.json) PrintFact("Wrote", flags.directory);
  return absl::OkStatus();
}

}  // namespace

Command AddInspect(CLI::App& app) {
  const auto flags = std::make_shared<InspectFlags>();
  CLI::App* parser =
      app.add_subcommand("inspect", "Print a model's facts, or export its eigenfaces");
  AddPath(*parser, "MODEL", flags->model, "", "A model file, stock or sface")->required();
  CLI::Option* directory = AddPath(*parser, "--export", flags->directory, "DIRECTORY",
                                   "Write the mean, eigenfaces and eigenvalues as PNG and CSV");
  const auto set_count = [&count = flags->eigenfaces](const std::string& text) {
    count = ParseComponents("--eigenfaces", text);
  };
  parser
      ->add_option_function<std::string>("--eigenfaces", set_count,
                                         "How many to export (default: 50)")
      ->type_name("N|all")
      ->needs(directory);
  parser->add_flag("--json", flags->json, "Print one JSON object");
  return MakeCommand(parser, flags, RunInspect);
}

}  // namespace facespace
