#include <cmath>
#include <iostream>

#include "core/base/file.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/tools/import/opencv.h"
#include "core/train/dataset/weights_file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct ImportFlags {
  std::string file;
  std::string out;
  std::string weights;
  std::optional<Size> size;
};

absl::Status WriteWeightsFile(const OpenCvRecognizer& recognizer, const Model& model,
                              const std::string& file) {
  FS_ASSIGN_OR_RETURN(const auto writer, WeightsWriter::Create(file));
  v1::WeightsRecord record;
  record.set_model_id(model.id());
  const int length = model.matching().dimensions;
  auto weights = recognizer.linear.weights.begin();
  for (const int person : recognizer.linear.people) {
    record.set_subject(recognizer.subjects[person]);
    record.mutable_weights()->Assign(weights, weights + length);
    weights += length;
    FS_RETURN_IF_ERROR(writer->Write(record));
  }
  return writer->Commit();
}

absl::Status RunImport(const ImportFlags& flags, ProgressBar& /*bar*/) {
  FS_RETURN_IF_ERROR(CheckOutputs({flags.out, flags.weights}, flags.file));
  FS_ASSIGN_OR_RETURN(const OpenCvRecognizer recognizer,
                      ReadOpenCvRecognizer(flags.file, flags.size));
  FS_ASSIGN_OR_RETURN(const std::string bytes, BuildLinearModel(recognizer.linear));
  FS_ASSIGN_OR_RETURN(const auto model, Model::Parse(bytes));
  FS_RETURN_IF_ERROR(WriteFileAtomically(flags.out, bytes));
  if (!flags.weights.empty())
    FS_RETURN_IF_ERROR(WriteWeightsFile(recognizer, *model, flags.weights));

  PrintFact("Method", Cat(model->method(), ", ", model->matching().dimensions, " components"));
  PrintFact("Size", FormatSize(recognizer.linear.size) +
                        (flags.size ? "" : ", inferred from the mean face; --size overrides it"));
  PrintFact("Faces",
            Cat(recognizer.linear.people.size(), " of ", recognizer.subjects.size(), " people"));
  PrintFact("Model id", model->id());
  PrintFact("Wrote", flags.weights.empty() ? flags.out : Cat(flags.out, " and ", flags.weights));
  if (std::isfinite(recognizer.threshold)) {
    std::cerr << "note: OpenCV's threshold was " << recognizer.threshold
              << "; verdicts here follow a false-match rate, unless a call gives that distance\n";
  }
  if (flags.weights.empty())
    std::cerr << "note: --weights FILE also writes the people, for `facespace enroll --weights`\n";
  return absl::OkStatus();
}

}  // namespace

Command AddImportOpenCv(CLI::App& app) {
  const auto flags = std::make_shared<ImportFlags>();
  CLI::App* parser =
      app.add_subcommand("import-opencv", "Turn an OpenCV Eigen or Fisher recogniser into a model");
  AddPath(*parser, "FILE", flags->file, "", "As OpenCV saved it: YAML, XML or JSON, maybe gzipped")
      ->required();
  AddPath(*parser, "--out", flags->out, "FILE", "The model file to write")->required();
  AddPath(*parser, "--weights", flags->weights, "FILE", "Also write its people, as a weights file");
  AddSize(*parser, flags->size, "Of the training images (default: inferred from the mean face)");
  parser->footer(
      "Example:\n"
      "  facespace-model import-opencv eigen.yml --out eigen.model --weights people.jsonl\n"
      "  facespace model activate eigen.model\n"
      "  facespace enroll --weights people.jsonl");
  return MakeCommand(parser, flags, RunImport);
}

}  // namespace facespace
