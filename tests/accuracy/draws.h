// Verdict rates over seeded draws of a gallery from a public data set.

#ifndef FACESPACE_TESTS_ACCURACY_DRAWS_H_
#define FACESPACE_TESTS_ACCURACY_DRAWS_H_

#include <algorithm>
#include <string>
#include <vector>

#include "core/train/methods/train.h"
#include "core/train/synthetic/rng.h"
#include "tests/accuracy/recognizers.h"
#include "tests/support/files.h"

namespace facespace {

inline constexpr int kDraws = 50;

inline TrainingSet LoadFaces(const Dataset& dataset, InputKind input) {
  return ValueOrThrow(LoadTrainingSet(dataset, {.input = input})).set;
}

inline TrainingSet LoadFaces(std::string_view name, InputKind input) {
  return LoadFaces(ValueOrThrow(ReadDataset(GetDataPath(name))), input);
}

// Indices of images. Subject s has the faces `enrolled[s - 1]` and the probes `members[s - 1]`.
struct Draw {
  std::vector<std::vector<size_t>> enrolled;
  std::vector<std::vector<size_t>> members;
  std::vector<size_t> strangers;
};

// Each member enrols up to three images, and keeps one to probe with if they have two.
inline Draw DrawGallery(const TrainingSet& set, size_t people, int seed) {
  Rng rng{seed};
  const auto shuffle = [&](auto& items) {
    for (size_t i = 1; i < items.size(); ++i) {
      std::swap(items[i], items[std::min<size_t>(rng.NextUniform(0, i + 1), i)]);
    }
  };
  std::vector<std::vector<size_t>> everyone = GroupBy(set).members;
  shuffle(everyone);
  Draw draw;
  for (std::vector<size_t>& images : everyone) {
    shuffle(images);
    images.resize(std::min<size_t>(images.size(), 13));  // LFW has hundreds of a few people.
    if (draw.enrolled.size() == people) {
      draw.strangers.append_range(images);
      continue;
    }
    const auto split = images.begin() + std::clamp<ptrdiff_t>(std::ssize(images) - 1, 1, 3);
    draw.enrolled.emplace_back(images.begin(), split);
    draw.members.emplace_back(split, images.end());
  }
  return draw;
}

struct Proportion {
  void Add(bool hit) {
    hits += hit ? 1 : 0;
    ++count;
  }
  double percent() const { return 100.0 * hits / count; }
  bool operator==(const Proportion&) const = default;

  int hits = 0;
  int count = 0;
};

// At the default rates: 1% of strangers for Identify, and 0.1% of impostors for Verify.
struct VerdictRates {
  bool operator==(const VerdictRates&) const = default;

  Proportion strangers_named;
  Proportion named;
  Proportion misnamed;
  Proportion impostors_accepted;
  Proportion claims_accepted;
};

// `people` members from `set`, among 50 people from `crowd` if there is one.
struct GalleryPlan {
  const TrainingSet* set = nullptr;
  size_t people = 0;
  const TrainingSet* distractors = nullptr;
};

class DrawnGallery {
 public:
  DrawnGallery(const GalleryPlan& plan, int seed)
      : plan_(plan), draw_(DrawGallery(*plan.set, plan.people, seed)) {
    AddSubjects(*plan.set, draw_);
    if (plan.distractors != nullptr)
      AddSubjects(*plan.distractors, DrawGallery(*plan.distractors, 50, seed));
  }

  // The file of a model that is trained on the enrolled images.
  std::string TrainOwnModel(const TrainOptions& options) const {
    std::vector<Example> examples;
    std::vector<Crop> crops;
    for (const std::vector<Picture>& pictures : roster_) {
      for (const auto [set, index] : pictures) {
        examples.push_back(set->example(index));
        crops.push_back(ValueOrThrow(set->Read(index)));
      }
    }
    return ValueOrThrow(Train({std::move(examples), std::move(crops)}, options)).bytes;
  }

  // Adds its verdicts to `rates`. A probe claims to be each member, or in a large gallery two.
  template <typename Recognizer>
  void Probe(Recognizer& recognizer, VerdictRates& rates) const {
    recognizer.Enroll(roster_);
    const auto impersonate = [&](size_t image, SubjectId own) {
      for (size_t i = 0; i < (plan_.people > 50 ? 2 : plan_.people); ++i) {
        const SubjectId claim = (image + i) % plan_.people + 1;
        if (claim != own)
          rates.impostors_accepted.Add(recognizer.Verify(claim, {plan_.set, image}));
      }
    };
    for (const size_t image : draw_.strangers) {
      rates.strangers_named.Add(recognizer.Identify({plan_.set, image}) != 0);
      impersonate(image, 0);
    }
    for (SubjectId own = 1; own <= std::ssize(draw_.members); ++own) {
      for (const size_t image : draw_.members[own - 1]) {
        const SubjectId name = recognizer.Identify({plan_.set, image});
        rates.named.Add(name == own);
        rates.misnamed.Add(name != own && name != 0);
        rates.claims_accepted.Add(recognizer.Verify(own, {plan_.set, image}));
        impersonate(image, own);
      }
    }
  }

 private:
  void AddSubjects(const TrainingSet& set, const Draw& draw) {
    for (const std::vector<size_t>& images : draw.enrolled) {
      roster_.emplace_back();
      for (const size_t image : images) roster_.back().push_back({&set, image});
    }
  }

  GalleryPlan plan_;
  Draw draw_;
  Roster roster_;
};

// Under one model.
template <typename Recognizer = LibraryRecognizer>
VerdictRates RunDraws(const GalleryPlan& plan, std::string_view model, int draws = kDraws) {
  VerdictRates rates;
  Recognizer recognizer(model);
  for (int seed = 0; seed < draws; ++seed) DrawnGallery(plan, seed).Probe(recognizer, rates);
  return rates;
}

// Under a model that is trained on each draw's enrolled images.
template <typename Recognizer = LibraryRecognizer>
VerdictRates RunDraws(const GalleryPlan& plan, const TrainOptions& options, int draws = kDraws) {
  VerdictRates rates;
  for (int seed = 0; seed < draws; ++seed) {
    const DrawnGallery gallery(plan, seed);
    Recognizer recognizer(gallery.TrainOwnModel(options));
    gallery.Probe(recognizer, rates);
  }
  return rates;
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_ACCURACY_DRAWS_H_
