#include "core/train/synthetic/render.h"

#include <atomic>
#include <fstream>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/image/codec.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "proto/errors.h"

namespace facespace {
namespace {

struct RenderFlags {
  std::string output_directory;
  int people = 24;
  int images = 10;
  int first_person = 1;
  std::optional<Size> size = Size{92, 112};
  bool non_faces = false;
};

// Rendered images are reproducible, so they are written without fsync.
absl::Status WriteRendered(const std::filesystem::path& path, const GreyImage& image) {
  std::ofstream file(path, std::ios::binary);
  return (file << EncodePng(image)).flush() ? absl::OkStatus() : FileError("write", path);
}

absl::Status RunRender(const RenderFlags& flags, ProgressBar& bar) {
  const std::filesystem::path root = flags.output_directory;
  FS_RETURN_IF_ERROR(CreateDirectory(root));
  if (std::error_code ignored; !std::filesystem::is_empty(root, ignored)) {
    return Error(v1::INVALID_REQUEST, flags.output_directory,
                 " is not empty; give a new directory");
  }
  const int directory_count = flags.non_faces ? 1 : flags.people;
  const size_t total = static_cast<size_t>(directory_count) * flags.images;
  std::atomic<size_t> done_count = 0;
  std::vector<absl::Status> statuses(directory_count);
  ParallelFor(directory_count, [&](size_t i) {
    const int person = flags.first_person + static_cast<int>(i);
    const auto directory =
        flags.non_faces ? root : root / Cat("person-", absl::Dec(person, absl::kZeroPad2));
    statuses[i] = CreateDirectory(directory);
    for (int take = 1; take <= flags.images && statuses[i].ok(); ++take) {
      statuses[i] = WriteRendered(
          directory / Cat(take, ".png"),
          flags.non_faces ? RenderPattern(take, *flags.size)
                          : RenderFace(person, MakeRenderParams(person, take, *flags.size)).image);
      bar.Update("rendering", ++done_count, total);
    }
  });
  for (const absl::Status& status : statuses) FS_RETURN_IF_ERROR(status);
  bar.Clear();
  PrintFact(
      "Rendered",
      Cat(total, flags.non_faces ? " patterns" : Cat(" images of ", directory_count, " people"),
          " in ", flags.output_directory));
  return absl::OkStatus();
}

}  // namespace

Command AddRender(CLI::App& app) {
  const auto flags = std::make_shared<RenderFlags>();
  CLI::App* parser = app.add_subcommand("render", "Write a DATA directory of synthetic people");
  AddPath(*parser, "DIRECTORY", flags->output_directory, "", "A new or empty directory")
      ->required();
  CLI::Option* people =
      AddCount(*parser, "--people", flags->people, 1, 1'000'000, "People (default: 24)");
  AddCount(*parser, "--images", flags->images, 1, 1'000'000, "Images of each (default: 10)");
  CLI::Option* first =
      AddCount(*parser, "--first-person", flags->first_person, 0, 1'000'000'000,
               "The first person's number, which seeds their appearance (default: 1)");
  AddSize(*parser, flags->size, "Of each image (default: 92x112)");
  parser
      ->add_flag("--non-faces", flags->non_faces, "Write --images patterns without a face instead")
      ->excludes(people, first);
  return MakeCommand(parser, flags, RunRender);
}

}  // namespace facespace
