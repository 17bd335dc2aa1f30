#include "core/train/eval/protocol.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "proto/errors.h"

namespace facespace {

absl::StatusOr<Protocol> SplitByPerson(Dataset dataset, std::optional<int> first,
                                       std::optional<int> strangers) {
  std::vector<std::vector<size_t>> people = GroupByLabel(dataset.images);
  const size_t held_out = strangers.value_or((people.size() + 1) / 4);
  if (held_out >= people.size()) {
    return Error(v1::DATA_INVALID, "--strangers ", held_out, " leaves none of the ", people.size(),
                 " people to enrol");
  }
  std::ranges::stable_sort(people, std::greater(), &std::vector<size_t>::size);

  Protocol protocol{
      Cat(first ? Cat("the first ", *first) : "half", " of each person's images enrolled"),
      std::move(dataset)};
  if (held_out > 0) protocol.description += Cat(", ", held_out, " kept as strangers");
  for (size_t person = 0; person < people.size(); ++person) {
    const std::vector<size_t>& images = people[person];
    const size_t enrolled = first.value_or((images.size() + 1) / 2);
    for (size_t i = 0; i < images.size(); ++i) {
      if (person + held_out >= people.size()) {
        protocol.strangers.push_back(images[i]);
      } else {
        (i < enrolled ? protocol.gallery : protocol.members).push_back(images[i]);
      }
    }
  }
  for (auto* images : {&protocol.gallery, &protocol.members, &protocol.strangers}) {
    std::ranges::sort(*images);
  }
  return protocol;
}

Protocol GalleryAndProbes(Dataset gallery, const Dataset& probes) {
  Protocol protocol{"a gallery and probes", std::move(gallery)};
  std::vector<LabelledImage>& images = protocol.dataset.images;
  std::set<std::string> enrolled;
  for (const LabelledImage& image : images) {
    protocol.gallery.push_back(protocol.gallery.size());
    enrolled.insert(image.label);
  }
  for (const LabelledImage& image : probes.images) {
    (enrolled.contains(image.label) ? protocol.members : protocol.strangers)
        .push_back(images.size());
    images.push_back(image);
  }
  std::ranges::copy(probes.skipped, std::back_inserter(protocol.dataset.skipped));
  return protocol;
}

Protocol LeaveOneOut(Dataset dataset) {
  Protocol protocol{
      .description = "leave one out", .dataset = std::move(dataset), .leave_one_out = true};
  protocol.gallery.resize(protocol.dataset.images.size());
  std::ranges::iota(protocol.gallery, 0);
  for (const std::vector<size_t>& images : GroupByLabel(protocol.dataset.images)) {
    if (images.size() > 1) std::ranges::copy(images, std::back_inserter(protocol.members));
  }
  return protocol;
}

absl::StatusOr<Protocol> PairsOfFolds(Dataset dataset, std::vector<ImagePair> pairs,
                                      std::span<const int> folds) {
  for (const int fold : folds) {
    if (!std::ranges::contains(pairs, fold - 1, &ImagePair::fold)) {
      return Error(v1::INVALID_REQUEST, "--folds: the pair file has no fold ", fold);
    }
  }
  std::erase_if(pairs, [&](const ImagePair& pair) {
    return !folds.empty() && !std::ranges::contains(folds, pair.fold + 1);
  });
  std::set<std::string> tested;
  for (const ImagePair& pair : pairs) {
    tested.insert({dataset.images[pair.first].label, dataset.images[pair.second].label});
  }
  Protocol protocol{
      .description = folds.empty() ? "pairs" : "pairs of folds " + absl::StrJoin(folds, ", "),
      .dataset = std::move(dataset),
      .pairs = std::move(pairs)};
  for (size_t i = 0; i < protocol.dataset.images.size(); ++i) {
    if (!tested.contains(protocol.dataset.images[i].label)) protocol.gallery.push_back(i);
  }
  return protocol;
}

}  // namespace facespace
