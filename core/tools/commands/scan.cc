#include "core/tools/scan/scan.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "core/base/file.h"
#include "core/base/unicode.h"
#include "core/image/codec.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/train/eval/format.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct ScanFlags {
  std::string model;
  std::string image;
  std::string space;
  std::string map;
  std::string annotate;
  SceneOptions options;
  bool json = false;
};

// Returns the face space called `name`, or all whole-face spaces if `name` is empty.
absl::StatusOr<std::vector<FaceSpace>> ChooseSpaces(const Model& model, const std::string& name) {
  std::vector<FaceSpace> selected;
  std::vector<std::string> names;
  for (const FaceSpace& space : model.face_spaces()) {
    names.push_back(space.name);
    if (name.empty() ? !space.feature : space.name == name) selected.push_back(space);
  }
  if (names.empty()) return Error(v1::MODEL_UNSUITABLE, "the model has no face space to scan with");
  if (!selected.empty()) return selected;
  return Error(v1::MODEL_UNSUITABLE,
               "--space: choose one of this model's: ", absl::StrJoin(names, ", "),
               "; --method modular trains spaces for features");
}

absl::Status RunScan(const ScanFlags& flags, ProgressBar& bar) {
  FS_RETURN_IF_ERROR(CheckOutputs({flags.map, flags.annotate}, flags.image));
  FS_ASSIGN_OR_RETURN(const auto model, LoadModel(flags.model));
  FS_ASSIGN_OR_RETURN(const std::vector<FaceSpace> spaces, ChooseSpaces(*model, flags.space));
  FS_ASSIGN_OR_RETURN(const GreyImage scene, LoadImage(flags.image));
  FS_ASSIGN_OR_RETURN(const ScanResult result, Scan(scene, spaces, flags.options, bar.callback()));
  bar.Clear();
  if (!flags.map.empty()) {
    FS_RETURN_IF_ERROR(WriteFileAtomically(
        flags.map, EncodePng(RenderCostMap(result, {scene.width, scene.height}))));
  }
  if (!flags.annotate.empty()) {
    FS_RETURN_IF_ERROR(
        WriteFileAtomically(flags.annotate, EncodePng(DrawHits(scene, result.hits))));
  }
  if (result.hits.empty()) std::cerr << "note: every window of the scene is blank\n";
  if (!flags.json && !result.hits.empty())
    std::cout << "     x      y  width height         cost  space\n";
  for (const auto& [box, cost, space] : result.hits) {
    std::cout
        << (flags.json
                ? FormatJsonLine(
                      {{"box",
                        {{"x", box.x}, {"y", box.y}, {"width", box.width}, {"height", box.height}}},
                       {"cost", cost},
                       {"space", space}})
                : absl::StrFormat("%6d %6d %6d %6d %12.5g  %s\n", box.x, box.y, box.width,
                                  box.height, cost, EscapeForTerminal(space)));
  }
  return absl::OkStatus();
}

}  // namespace

Command AddScan(CLI::App& app) {
  const auto flags = std::make_shared<ScanFlags>();
  SceneOptions& options = flags->options;
  CLI::App* parser = app.add_subcommand("scan", "Search a scene by the distance from face space");
  AddPath(*parser, "MODEL", flags->model, "", "A model file, stock or sface")->required();
  AddPath(*parser, "IMAGE", flags->image, "", "The scene")->required();
  parser
      ->add_option("--space", flags->space,
                   "A face space that inspect names, such as eyes (default: the whole)")
      ->type_name("NAME");
  AddCount(*parser, "--top", options.max_hits, 1, 1000,
           "Maximum number of detections (default: 5)");
  AddCount(*parser, "--min-width", options.min_width_px, 1, 100'000,
           "Of a window, in pixels (default: a twelfth of the shorter side)");
  AddCount(*parser, "--max-width", options.max_width_px, 1, 100'000,
           "Of a window, in pixels (default: what fits)");
  AddChoice(*parser, "--cost", options.cost, ScanCostNames(),
            "What ranks the windows (default: likelihood)");
  parser->add_flag("--as-trained", options.as_trained,
                   "Keep the shading, and use the model's own normalisation");
  AddPath(*parser, "--map", flags->map, "FILE",
          "Write the costs as a PNG, bright where they are low");
  AddPath(*parser, "--annotate", flags->annotate, "FILE",
          "Write the scene as a PNG, with a box around each detection");
  parser->add_flag("--json", flags->json, "Print one JSON object for each detection");
  parser->footer(
      "Examples:\n"
      "  facespace-model scan faces.model scene.jpg --map map.png --annotate found.png\n"
      "  facespace-model scan modular.model portrait.png --space eyes --top 1");
  return MakeCommand(parser, flags, RunScan);
}

}  // namespace facespace
