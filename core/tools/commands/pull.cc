#include <iostream>

#include "core/base/file.h"
#include "core/model/sface_model.h"
#include "core/stock/named_models.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/tools/download/download.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

struct PullFlags {
  std::string model;
  std::string source = "https://huggingface.co";
  std::string out;
  int timeout_seconds = 20;
};

absl::StatusOr<std::string> FetchSFace(const PullFlags& flags, ProgressBar& bar) {
  const PublishedFile& file = kSFaceNetworkFile;
  if (!flags.source.contains("://")) {
    const std::filesystem::path path = std::filesystem::path(flags.source) / file.name;
    FS_ASSIGN_OR_RETURN(std::string onnx, ReadFile(path, kMaxModelBytes));
    auto model = AssembleSFaceModel(std::move(onnx));
    return model.ok() ? model : Annotate(model.status(), path.string());
  }
  const auto download = [&](const std::string& path) {
    const std::string url = Cat(flags.source, flags.source.ends_with('/') ? "" : "/", path);
    return Download(url, file.size, std::chrono::seconds(flags.timeout_seconds), bar.callback());
  };
  // The URL is a hub or its mirror, or else a directory that holds the file.
  auto onnx = download(Cat(file.repository, "/resolve/", file.revision, "/", file.name));
  if (absl::IsNotFound(onnx.status())) onnx = download(std::string(file.name));
  auto model = onnx.ok() ? AssembleSFaceModel(*std::move(onnx)) : onnx;
  return model.ok() ? model : Annotate(model.status(), file.name);
}

absl::Status RunPull(const PullFlags& flags, ProgressBar& bar) {
  namespace fs = std::filesystem;
  const fs::path out = flags.out.empty() ? GetSFaceInstallPath() : fs::path(flags.out);
  if (flags.out.empty()) FS_RETURN_IF_ERROR(CreateDirectory(out.parent_path()));
  FS_RETURN_IF_ERROR(CheckOutputs({out}, fs::path(flags.source) / kSFaceNetworkFile.name));
  FS_ASSIGN_OR_RETURN(const std::string bytes, FetchSFace(flags, bar));
  FS_ASSIGN_OR_RETURN(const auto model, Model::Parse(bytes));
  FS_RETURN_IF_ERROR(WriteFileAtomically(out, bytes));
  // The file holds nothing private, and the server may run as another user.
  std::error_code ignored;
  fs::permissions(out, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add,
                  ignored);
  bar.Clear();

  PrintFact("Model", model->title());
  PrintFact("Terms", "Apache-2.0 for the network; the model card describes the data");
  PrintFact("Model id", model->id());
  PrintFact("Wrote", out.string());
  if (flags.out.empty()) {
    std::cerr << "note: new stores now use it; `facespace model activate sface` moves an existing "
                 "one\n";
  }
  return absl::OkStatus();
}

}  // namespace

Command AddPull(CLI::App& app) {
  const auto flags = std::make_shared<PullFlags>();
  CLI::App* parser = app.add_subcommand("pull", "Download and install the neural model");
  parser->add_option("MODEL", flags->model, "The model's name")
      ->check(CLI::IsMember({kSFaceModelName}))
      ->required();
  AddPath(*parser, "--from", flags->source, "URL|DIRECTORY",
          "A mirror of the hub, or a directory with the published file")
      ->envname("HF_ENDPOINT")
      ->capture_default_str();
  AddPath(*parser, "--out", flags->out, "FILE", "Write the model here instead of installing it");
  AddCount(*parser, "--timeout", flags->timeout_seconds, 1, 3600,
           "Seconds after which a stalled download fails");
  parser->footer(
      "Example:\n"
      "  facespace-model pull sface");
  return MakeCommand(parser, flags, RunPull);
}

}  // namespace facespace
