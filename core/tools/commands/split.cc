#include <algorithm>

#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/tools/commands/command.h"
#include "core/tools/commands/flags.h"
#include "core/train/eval/protocol.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

struct SplitFlags {
  std::string data;
  std::string out;
  std::optional<int> first;
  std::optional<int> strangers;
  int max_people = 60;
  int max_images = 12;
};

absl::Status CheckIsImage(const std::filesystem::path& file) {
  FS_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kMaxImageBytes));
  return PeekImageSize(bytes).status();
}

// Keeps the `max_people` people with the most images, and the first `max_images` of each.
Dataset CapDataset(const Dataset& dataset, const SplitFlags& flags) {
  std::vector<std::vector<size_t>> people = GroupByLabel(dataset.images);
  std::ranges::stable_sort(people, std::greater(), &std::vector<size_t>::size);
  people.resize(std::min<size_t>(people.size(), flags.max_people));
  Dataset capped{{}, dataset.skipped};
  for (std::vector<size_t>& images : people) {
    images.resize(std::min<size_t>(images.size(), flags.max_images));
    for (const size_t index : images) {
      const LabelledImage& image = dataset.images[index];
      if (const absl::Status status = CheckIsImage(image.path); status.ok()) {
        capped.images.push_back(image);
      } else {
        capped.skipped.push_back({image.path, std::string(status.message())});
      }
    }
  }
  return capped;
}

absl::Status RunSplit(const SplitFlags& flags, ProgressBar& bar) {
  FS_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(flags.data));
  const Dataset capped = CapDataset(dataset, flags);
  PrintSkipped(capped.skipped, bar);
  if (capped.images.empty())
    return Error(v1::DATA_INVALID, "no image of ", flags.data, " can be read");
  FS_ASSIGN_OR_RETURN(const Protocol protocol, SplitByPerson(capped, flags.first, flags.strangers));
  FS_RETURN_IF_ERROR(CreateDirectory(flags.out));
  for (const auto& [name, indices] :
       {std::pair("enroll.txt", &protocol.gallery), std::pair("members.txt", &protocol.members),
        std::pair("strangers.txt", &protocol.strangers)}) {
    std::vector<LabelledImage> images;
    for (const size_t index : *indices) images.push_back(protocol.dataset.images[index]);
    FS_RETURN_IF_ERROR(WriteList(std::filesystem::path(flags.out) / name, images));
    PrintFact(name, Cat(images.size(), " images of ", GroupByLabel(images).size(), " people"));
  }
  if (const size_t omitted_count = dataset.images.size() - protocol.dataset.images.size();
      omitted_count > 0) {
    PrintFact("Left out", Cat(omitted_count, " images, unreadable or beyond ", flags.max_people,
                              " people and ", flags.max_images, " of each"));
  }
  return absl::OkStatus();
}

}  // namespace

Command AddSplit(CLI::App& app) {
  const auto flags = std::make_shared<SplitFlags>();
  CLI::App* parser =
      app.add_subcommand("split", "Split DATA into enrolment, members and strangers");
  AddData(*parser, flags->data);
  AddPath(*parser, "--out", flags->out, "DIRECTORY",
          "Where enroll.txt, members.txt and strangers.txt go")
      ->required();
  AddCount(*parser, "--first", flags->first, 1, 1'000'000,
           "Images to enrol of each person (default: half)");
  AddCount(*parser, "--strangers", flags->strangers, 0, 1'000'000,
           "People to hold out (default: a quarter)");
  AddCount(*parser, "--max-people", flags->max_people, 1, 1'000'000'000,
           "Keep only the N people with the most images (default: 60)");
  AddCount(*parser, "--max-images", flags->max_images, 1, 1'000'000'000,
           "Keep only each person's first N images (default: 12)");
  return MakeCommand(parser, flags, RunSplit);
}

}  // namespace facespace
