#include "core/train/eval/group_rates.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "absl/strings/str_format.h"
#include "core/base/unicode.h"
#include "core/gallery/gallery.h"
#include "core/train/eval/format.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The cost is bounded by these counts per group.
constexpr size_t kMaxComparedPairs = 200'000;
constexpr size_t kMaxGenuinePairsPerImage = 10;
constexpr size_t kIdentifyProbeCount = 20'000;

// The weights of each usable image of each person.
using GroupFaces = std::vector<std::vector<std::vector<float>>>;

absl::StatusOr<GroupFaces> ProjectGroup(const Model& model, const TrainingSet& set) {
  std::vector<Projection> projections(set.size());
  FS_RETURN_IF_ERROR(ForEachCrop(set, 0, 1, set.size(), [&](size_t i, const Crop& crop) {
    projections[i] = model.Project(crop);
  }));
  GroupFaces people;
  for (const std::vector<size_t>& images : GroupBy(set).members) {
    people.emplace_back();
    for (const size_t i : images) {
      Projection& face = projections[i];
      if (!face.fit || face.fit->is_face()) people.back().push_back(std::move(face.weights));
    }
    if (people.back().empty()) people.pop_back();
  }
  return people;
}

// Compares each image with the next few of its person, and with images of other people.
void MeasureCompare(const GroupFaces& people, const EvalOptions& options, GroupRates& rates) {
  const auto gallery = GalleryWriter(options.model).Publish();
  const Criteria criteria{.false_match_rate = options.verify_rate};
  std::vector<std::pair<int, const std::vector<float>*>> faces;
  for (int person = 0; person < std::ssize(people); ++person) {
    for (const std::vector<float>& face : people[person]) faces.emplace_back(person, &face);
  }
  const size_t stride = faces.size() * faces.size() / 2 / kMaxComparedPairs + 1;
  Tally impostors;
  Tally genuine;
  for (size_t i = 0; i < faces.size(); ++i) {
    const int person = faces[i].first;
    const auto compare = [&](size_t j, Tally& tally) {
      tally.Add(person,
                gallery->Compare(*faces[i].second, *faces[j].second, criteria).match.has_value());
    };
    for (size_t j = i + 1; j < std::min(faces.size(), i + 1 + kMaxGenuinePairsPerImage); ++j) {
      if (faces[j].first == person) compare(j, genuine);
    }
    for (size_t j = i + 1; j < faces.size(); j += stride) {
      if (faces[j].first != person) compare(j, impostors);
    }
  }
  rates.impostors_accepted = impostors.rate();
  rates.genuine_accepted = genuine.rate();
}

// Draws galleries of `size` people, and probes each with one image of every other person.
Rate MeasureIdentify(const GroupFaces& people, const EvalOptions& options, size_t size) {
  if (people.size() <= size) return {};
  std::mt19937 rng(1);
  const auto choose_face = [&](int person) -> const std::vector<float>& {
    return people[person][rng() % people[person].size()];
  };
  std::vector<int> order(people.size());
  std::ranges::iota(order, 0);
  const size_t probes_per_draw = std::min<size_t>(people.size() - size, 200);
  Tally named;
  for (size_t count = 0; count < kIdentifyProbeCount;
       count += std::max<size_t>(probes_per_draw, 20)) {
    std::ranges::shuffle(order, rng);
    GalleryWriter writer(options.model);
    for (size_t i = 0; i < size; ++i) writer.Add(i + 1, i + 1, choose_face(order[i]));
    const auto gallery = writer.Publish();
    for (const int person : std::span(order).subspan(size, probes_per_draw)) {
      const Criteria criteria{.false_match_rate = options.identify_rate};
      named.Add(person, gallery->Identify(choose_face(person), criteria).match.has_value());
    }
  }
  return named.rate();
}

}  // namespace

absl::StatusOr<std::vector<GroupRates>> MeasureGroupRates(const TrainingSet& set,
                                                          const EvalOptions& options,
                                                          const Progress& progress) {
  const Groups groups = GroupBy(set, &Example::view);
  std::vector<GroupRates> results;
  for (const std::vector<size_t>& images : groups.members) {
    if (progress) progress("Measuring groups", results.size(), groups.members.size());
    FS_ASSIGN_OR_RETURN(const GroupFaces people, ProjectGroup(*options.model, set.Subset(images)));
    GroupRates& rates = results.emplace_back(set.example(images[0]).view, people.size());
    for (const auto& faces : people) rates.image_count += faces.size();
    MeasureCompare(people, options, rates);
    for (size_t i = 0; i < kGroupGallerySizes.size(); ++i) {
      rates.strangers_named[i] = MeasureIdentify(people, options, kGroupGallerySizes[i]);
    }
  }
  return results;
}

std::string FormatGroupTable(std::span<const GroupRates> groups, const EvalOptions& options) {
  int name_width = 5;
  for (const GroupRates& group : groups) {
    name_width = std::max<int>(name_width, EscapeForTerminal(group.name).size());
  }
  const auto format_rate = [](const Rate& rate) {
    return rate.total > 0 ? FormatPercent(rate.value) : "-";
  };
  std::string text =
      absl::StrFormat("%-*s %6s   %-26s   %s\n%-*s %6s   %12s %13s  ", name_width, "", "",
                      Cat("Compare (", 100 * options.verify_rate, "% asked) accepts"),
                      Cat("Identify (", 100 * options.identify_rate, "% asked) names strangers"),
                      name_width, "Group", "People", "impostors", "true pairs");
  for (const size_t size : kGroupGallerySizes) {
    absl::StrAppendFormat(&text, " %10s", Cat("among ", size));
  }
  for (const GroupRates& group : groups) {
    absl::StrAppendFormat(&text, "\n%-*s %6d   %12s %13s  ", name_width,
                          EscapeForTerminal(group.name), group.person_count,
                          format_rate(group.impostors_accepted),
                          format_rate(group.genuine_accepted));
    for (const Rate& rate : group.strangers_named) {
      absl::StrAppendFormat(&text, " %10s", format_rate(rate));
    }
  }
  return text + "\n";
}

std::string FormatGroupJson(std::span<const GroupRates> groups) {
  using Json = nlohmann::ordered_json;
  const auto convert = [](const Rate& rate) { return rate.total > 0 ? RateToJson(rate) : Json(); };
  Json list = Json::array();
  for (const GroupRates& group : groups) {
    Json strangers_named;
    for (size_t i = 0; i < kGroupGallerySizes.size(); ++i) {
      strangers_named[Cat(kGroupGallerySizes[i])] = convert(group.strangers_named[i]);
    }
    list.push_back({{"group", group.name},
                    {"people", group.person_count},
                    {"images", group.image_count},
                    {"impostorsAccepted", convert(group.impostors_accepted)},
                    {"truePairsAccepted", convert(group.genuine_accepted)},
                    {"strangersNamed", strangers_named}});
  }
  return FormatJsonLine({{"groups", list}});
}

}  // namespace facespace
