#include "client/load/scenario.h"

#include <algorithm>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/load/operations.h"

namespace facespace {
namespace {

constexpr int kMaxShare = 100'000;

Operations GetAllOperations() {
  Operations all = GetReadOperations();
  all.merge(GetWriteOperations());
  all.merge(GetEventOperations());
  return all;
}

absl::StatusOr<std::map<std::string, int>> ParseMix(const std::string& mix, bool has_model) {
  const std::vector<std::string> known = ListOperationNames();
  std::map<std::string, int> shares;
  for (const absl::string_view part : absl::StrSplit(mix, ',')) {
    const std::vector<std::string> words = absl::StrSplit(part, absl::MaxSplits('=', 1));
    int share = 1;
    if (words.size() > 1 &&
        (!absl::SimpleAtoi(words[1], &share) || share < 1 || share > kMaxShare)) {
      return Error(v1::INVALID_REQUEST, "the share in \"", part,
                   "\" must be a whole number from 1 to ", kMaxShare);
    }
    if (words[0] == "all") {
      for (const std::string& name : known) {
        if (has_model || (name != "upload-model" && name != "delete-model")) {
          shares.emplace(name, share);
        }
      }
    } else if (std::ranges::contains(known, words[0])) {
      shares[words[0]] = share;
    } else {
      return Error(v1::INVALID_REQUEST, "there is no operation \"", words[0],
                   "\"; choose from all, ", absl::StrJoin(known, ", "));
    }
  }
  return shares;
}

}  // namespace

Scenario::Scenario(const Client& client, ScenarioOptions options, std::vector<LoadSample> samples)
    : client_(client),
      options_(std::move(options)),
      images_(std::move(samples)),
      prefix_(absl::StrFormat("load-%08x", std::random_device()())) {}

absl::StatusOr<Workload> Scenario::Prepare(const std::string& mix) {
  FS_ASSIGN_OR_RETURN(const auto shares, ParseMix(mix, !options_.model_file.empty()));
  if (options_.weights && weights_.empty()) {
    FS_ASSIGN_OR_RETURN(weights_, ProjectSamples(client_, images_));
  }
  const Operations all = GetAllOperations();
  std::vector<Workload> parts;
  std::vector<size_t> order;
  for (const auto& [name, share] : shares) {
    absl::StatusOr<Workload> part = all.at(name)(*this);
    if (!part.ok()) return Annotate(part.status(), name);
    order.insert(order.end(), share, parts.size());
    parts.push_back(*std::move(part));
  }
  std::ranges::shuffle(order, std::mt19937_64(1));
  return [parts = std::move(parts), order = std::move(order),
          next_index = std::make_shared<std::atomic<size_t>>()] {
    return parts[order[(*next_index)++ % order.size()]]();
  };
}

absl::StatusOr<std::string> Scenario::GetOrCreateWriteGallery() {
  if (!options_.write_gallery.empty()) return options_.write_gallery;
  v1::CreateGalleryRequest request;
  request.set_gallery(prefix_);
  if (const absl::Status created = client_.CreateGallery(request).status(); !created.ok()) {
    return Annotate(created,
                    "cannot create a gallery for the writes; name one with --write-gallery");
  }
  AddCleanupAction([this] {
    v1::DeleteGalleryRequest deletion;
    deletion.set_gallery(prefix_);
    deletion.set_force(true);
    return Annotate(client_.DeleteGallery(deletion).status(), Cat("gallery ", prefix_));
  });
  return options_.write_gallery = prefix_;
}

absl::Status Scenario::CleanUp() {
  absl::Status status;
  for (const auto& action : std::exchange(cleanup_actions_, {})) status.Update(action());
  return status;
}

std::vector<std::string> ListOperationNames() {
  std::vector<std::string> names;
  for (const auto& [name, make] : GetAllOperations()) names.push_back(name);
  return names;
}

}  // namespace facespace
