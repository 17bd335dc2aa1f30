#include "core/train/eval/trials.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <set>

#include "core/base/parallel.h"
#include "core/gallery/gallery.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Enough impostor claims in all for a false-match rate of 0.01%, without the square of a large set.
constexpr size_t kImpostorClaims = 200'000;

// A projection for each of the corpus' images. It has no weights unless it is usable and wanted.
absl::StatusOr<std::vector<Projection>> ProjectImages(const EvaluationSet& evaluation_set,
                                                      const EvalOptions& options,
                                                      const std::set<size_t>& required,
                                                      const Progress& progress) {
  const std::vector<size_t> images(required.begin(), required.end());
  std::vector<Projection> projections(evaluation_set.protocol().dataset.images.size());
  std::vector<absl::Status> statuses(images.size());
  std::atomic<size_t> done = 0;
  ParallelFor(images.size(), [&](size_t i) {
    if (progress) progress("projecting", ++done, images.size());
    if (!evaluation_set.usable(images[i])) return;
    const absl::StatusOr<Crop> crop = evaluation_set.Read(images[i]);
    statuses[i] = crop.status();
    if (!crop.ok()) return;
    projections[images[i]] = options.model->Project(*crop);
    std::vector<float>& weights = projections[images[i]].weights;
    const size_t kept =
        std::min<size_t>(weights.size(), options.leading_weights.value_or(kAllComponents));
    std::fill(weights.begin() + kept, weights.end(), 0);
  });
  for (const absl::Status& status : statuses) FS_RETURN_IF_ERROR(status);
  return projections;
}

bool IsFace(const Projection& projection) { return !projection.fit || projection.fit->is_face(); }

Claim ToClaim(int person, bool genuine, bool faces, const Decision& decision) {
  const float distance =
      decision.candidates.empty() ? kNeverAccepted : decision.candidates[0].distance;
  return {{person, genuine, distance}, faces && decision.match.has_value()};
}

// A person's subject id and an image's face id are their numbers plus one.
void RunProbe(const Gallery& gallery, const EvalOptions& options, int person,
              const Projection& projection, std::span<const int> others, ProbeTrial& trial) {
  if (projection.weights.empty()) {
    if (trial.member) trial.claims.push_back({{person, true, kNeverAccepted}});
    return;
  }
  const Decision decision = gallery.Identify(
      projection.weights, {.false_match_rate = options.identify_rate, .top_k = options.max_rank});
  if (decision.match && IsFace(projection)) trial.named = decision.match->subject - 1;
  const std::vector<Candidate>& candidates = decision.candidates;
  if (!candidates.empty()) {
    trial.best_distance = candidates[0].distance;
    trial.best_image = candidates[0].face - 1;
  }
  const auto own = std::ranges::find(candidates, person + 1, &Candidate::subject);
  if (own != candidates.end()) trial.rank = own - candidates.begin() + 1;

  const auto claim = [&](int claimed) {
    trial.claims.push_back(ToClaim(person, claimed == person, IsFace(projection),
                                   gallery.Verify(claimed + 1, projection.weights,
                                                  {.false_match_rate = options.verify_rate})));
  };
  if (trial.member) claim(person);
  for (const int other : others) {
    if (other != person) claim(other);
  }
}

}  // namespace

absl::StatusOr<std::vector<ProbeTrial>> RunProbes(const EvaluationSet& evaluation_set,
                                                  const EvalOptions& options,
                                                  std::span<const size_t> gallery,
                                                  std::span<const size_t> probes,
                                                  const Progress& progress) {
  std::set<size_t> required(gallery.begin(), gallery.end());
  required.insert(probes.begin(), probes.end());
  FS_ASSIGN_OR_RETURN(const auto projections,
                      ProjectImages(evaluation_set, options, required, progress));

  GalleryWriter writer(options.model);
  std::set<size_t> enrolled;
  std::set<int> people;
  const auto enrol = [&](size_t image) {
    writer.Add(evaluation_set.person(image) + 1, image + 1, projections[image].weights);
  };
  for (const size_t image : gallery) {
    if (!evaluation_set.usable(image)) continue;
    enrol(image);
    enrolled.insert(image);
    people.insert(evaluation_set.person(image));
  }
  const std::shared_ptr<const Gallery> whole = writer.Publish();

  // Each probe claims to be the next few people round a ring.
  const Protocol& protocol = evaluation_set.protocol();
  const size_t share = kImpostorClaims / (protocol.members.size() + protocol.strangers.size()) + 1;
  const size_t claims = std::min(people.size(), share);
  std::vector<int> ring(people.begin(), people.end());
  ring.append_range(people);

  std::vector<ProbeTrial> trials(probes.size());
  std::atomic<size_t> done = 0;
  const auto try_probe = [&](size_t i) {
    const size_t image = probes[i];
    trials[i] = {image, !std::ranges::binary_search(protocol.strangers, image)};
    const std::span others(ring.data() + image * claims % std::max<size_t>(people.size(), 1),
                           claims);
    const bool leaves = enrolled.contains(image);
    if (leaves) writer.Remove(evaluation_set.person(image) + 1, image + 1);
    RunProbe(leaves ? *writer.Publish() : *whole, options, evaluation_set.person(image),
             projections[image], others, trials[i]);
    if (leaves) enrol(image);
    if (progress) progress("searching", ++done, probes.size());
  };
  ParallelFor(probes.size(), try_probe, protocol.leave_one_out ? 1 : GetCoreCount());
  return trials;
}

absl::StatusOr<std::vector<Claim>> RunPairs(const EvaluationSet& evaluation_set,
                                            const EvalOptions& options, const Progress& progress) {
  std::set<size_t> required;
  for (const ImagePair& pair : evaluation_set.protocol().pairs)
    required.insert({pair.first, pair.second});
  FS_ASSIGN_OR_RETURN(const auto projections,
                      ProjectImages(evaluation_set, options, required, progress));

  const std::shared_ptr<const Gallery> empty_gallery = GalleryWriter(options.model).Publish();
  std::vector<Claim> claims;
  for (const ImagePair& pair : evaluation_set.protocol().pairs) {
    const int person = evaluation_set.person(pair.first);
    const bool genuine = person == evaluation_set.person(pair.second);
    const Projection& first = projections[pair.first];
    const Projection& second = projections[pair.second];
    if (first.weights.empty() || second.weights.empty()) {
      claims.push_back({{person, genuine, genuine ? kNeverAccepted : -kNeverAccepted}, !genuine});
    } else {
      claims.push_back(ToClaim(person, genuine, IsFace(first) && IsFace(second),
                               empty_gallery->Compare(first.weights, second.weights,
                                                      {.false_match_rate = options.verify_rate})));
    }
  }
  return claims;
}

}  // namespace facespace
