#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/file.h"
#include "core/inference/onnx_import.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/train/methods/network_model.h"
#include "core/train/methods/recalibrate.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

struct ImportOnnxFlags {
  std::string file;
  std::string data;
  std::string out;
  NetworkOptions options;
};

// The file's name without its extension, as valid UTF-8.
std::string GetNetworkName(const std::filesystem::path& file) {
  std::string name = file.stem().string().substr(0, 60);
  std::ranges::replace_if(name, [](char c) { return c < ' ' || c > '~'; }, '_');
  return name;
}

absl::Status RunImportOnnx(const ImportOnnxFlags& flags, ProgressBar& bar) {
  FS_RETURN_IF_ERROR(CheckOutputs({flags.out}, flags.file));
  FS_RETURN_IF_ERROR(CheckOutputs({flags.out}, flags.data));
  FS_ASSIGN_OR_RETURN(std::string onnx, ReadFile(flags.file, kMaxModelBytes));
  // A bad file is refused before the images are read.
  FS_RETURN_IF_ERROR(Annotate(inference::ImportOnnx(onnx).status(), flags.file));
  FS_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(flags.data));
  FS_ASSIGN_OR_RETURN(const LoadedSet loaded,
                      LoadTrainingSet(dataset, {.input = InputKind::kPhoto}, bar.callback()));
  PrintSkipped(loaded.skipped, bar);
  NetworkOptions options = flags.options;
  options.name = GetNetworkName(flags.file);
  absl::StatusOr<NetworkSpec> imported =
      MakeNetworkSpec(std::move(onnx), options, loaded.set, bar.callback());
  FS_RETURN_IF_ERROR(Annotate(imported.status(), flags.file));
  const Description& description = imported->spec.channels(0).map().description();
  const Description::Network& network = description.network();
  FS_ASSIGN_OR_RETURN(const std::string bytes, Recalibrate(imported->spec, loaded.set));
  bar.Clear();

  PrintFact("Network", Cat(FormatSize(GetRegionSize(description.region())), " input, ",
                           network.embedding_size(), " numbers"));
  PrintFact("Input", absl::StrFormat("(level - %g) / %g, %s", network.input_mean(),
                                     1 / network.input_scale(), network.bgr() ? "BGR" : "RGB"));
  PrintFact("Precision",
            absl::StrFormat("%s; the cosine between int8 and float is %.4f",
                            network.ranges().empty() ? "float" : "int8", imported->int8_cosine));
  return WriteCalibratedModel(bytes, loaded.set, flags.out);
}

}  // namespace

Command AddImportOnnx(CLI::App& app) {
  const auto flags = std::make_shared<ImportOnnxFlags>();
  CLI::App* parser =
      app.add_subcommand("import-onnx", "Turn an ArcFace-style ONNX network into a model");
  AddPath(*parser, "NETWORK", flags->file, "", "An ONNX file that maps a face to a vector")
      ->required();
  AddPath(*parser, "--data", flags->data, "DATA", "Labelled photos that set the thresholds")
      ->required();
  AddPath(*parser, "--out", flags->out, "FILE", "The model file to write")->required();
  parser
      ->add_option("--input-mean", flags->options.input_mean,
                   "Subtracted from each level, 0 to 255 (default: chosen on DATA)")
      ->check(CLI::Range(0.0, 255.0));
  parser
      ->add_option("--input-divisor", flags->options.input_divisor,
                   "Then divides it (default: chosen on DATA)")
      ->check(CLI::Range(0.001, 1000.0));
  parser->add_flag("--bgr", flags->options.is_bgr, "The network takes blue, green, red");
  parser->footer(
      "Example:\n"
      "  facespace-model import-onnx resnet50.onnx --data staff/ --out resnet50.model");
  return MakeCommand(parser, flags, RunImportOnnx);
}

}  // namespace facespace
