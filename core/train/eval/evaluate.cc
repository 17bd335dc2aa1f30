#include "core/train/eval/evaluate.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/train/eval/trials.h"
#include "proto/errors.h"

namespace facespace {
namespace {

std::string FormatRequestedRate(double rate) { return Cat(" (", 100 * rate, "% asked)"); }

void AddVerification(std::span<const Claim> claims, const EvalOptions& options, bool verdicts,
                     Evaluation& result) {
  std::vector<Comparison> comparisons;
  Tally true_claims;
  Tally false_claims;
  for (const Claim& claim : claims) {
    comparisons.push_back(claim.comparison);
    (claim.comparison.genuine ? true_claims : false_claims)
        .Add(claim.comparison.person, claim.accepted);
  }
  const std::vector<RocPoint> roc = RocCurve(comparisons);
  if (roc.empty()) return;
  result.roc = ThinRoc(roc);
  std::vector<Measure>& measures = result.measures;
  measures.push_back({"equalErrorRate", "Equal error rate", EqualErrorRate(comparisons, roc)});
  for (const auto& [key, rate] :
       {std::pair("trueMatchesAt1Percent", 0.01), std::pair("trueMatchesAt1Permille", 0.001)}) {
    if (false_claims.rate().total * rate < 1) continue;
    measures.push_back(
        {key, Cat("True matches at ", 100 * rate, "% false matches"),
         ComputeAcceptRate(comparisons, true, PointAtFalseMatchRate(roc, rate).threshold)});
  }
  if (!verdicts) return;
  measures.push_back({"trueClaimsAccepted", "Verify: true claims accepted", true_claims.rate()});
  measures.push_back({"impostorsAccepted",
                      "Verify: impostors accepted" + FormatRequestedRate(options.verify_rate),
                      false_claims.rate()});
}

// A stranger whose face was not found is left out, since that must not count as a success.
void AddOpenSet(const EvaluationSet& evaluation_set, std::span<const ProbeTrial> trials,
                const EvalOptions& options, bool verdicts, Evaluation& result) {
  Tally named, unknown, misnamed, strangers;
  std::vector<Comparison> searches;
  for (const ProbeTrial& trial : trials) {
    const int person = evaluation_set.person(trial.image);
    if (trial.member) {
      named.Add(person, trial.named == person);
      unknown.Add(person, !trial.named);
      misnamed.Add(person, trial.named && trial.named != person);
      searches.push_back({person, true, trial.rank == 1 ? trial.best_distance : kNeverAccepted});
    } else if (evaluation_set.usable(trial.image)) {
      strangers.Add(person, trial.named.has_value());
      searches.push_back({person, false, trial.best_distance});
    }
  }
  std::vector<Measure>& measures = result.measures;
  const std::vector<RocPoint> roc = RocCurve(searches);
  if (!roc.empty()) {
    const float threshold = PointAtFalseMatchRate(roc, options.identify_rate).threshold;
    measures.push_back({"membersNamedAtBestThreshold",
                        Cat("Members named at ", 100 * options.identify_rate, "% of strangers"),
                        ComputeAcceptRate(searches, true, threshold)});
  }
  if (!verdicts) return;
  measures.push_back({"membersNamed", "Identify: members named", named.rate()});
  measures.push_back({"membersUnknown", "Identify: members unknown", unknown.rate()});
  measures.push_back({"membersMisnamed", "Identify: members misnamed", misnamed.rate()});
  if (roc.empty()) return;
  measures.push_back({"strangersNamed",
                      "Identify: strangers named" + FormatRequestedRate(options.identify_rate),
                      strangers.rate()});
}

void AggregateProbes(const EvaluationSet& evaluation_set, std::span<const ProbeTrial> trials,
                     const EvalOptions& options, bool verdicts, Evaluation& result) {
  std::set<int> enrolled;
  for (const size_t image : evaluation_set.protocol().gallery)
    enrolled.insert(evaluation_set.person(image));
  std::vector<Tally> ranks(std::min<size_t>(options.max_rank, enrolled.size()));
  Tally not_found;
  std::vector<Claim> claims;
  for (const ProbeTrial& trial : trials) {
    const int person = evaluation_set.person(trial.image);
    not_found.Add(person, !evaluation_set.usable(trial.image));
    std::ranges::copy(trial.claims, std::back_inserter(claims));
    if (!trial.member) continue;
    for (int rank = 1; rank <= std::ssize(ranks); ++rank) {
      ranks[rank - 1].Add(person, trial.rank && *trial.rank <= rank);
    }
    if (trial.rank != 1 && trial.best_distance != kNeverAccepted) {
      result.confusions.push_back({trial.image, trial.best_image,
                                   trial.claims[0].comparison.distance - trial.best_distance});
    }
  }
  for (const Tally& tally : ranks) {
    result.ranks.push_back(tally.rate());
    const size_t rank = result.ranks.size();
    if (rank == 1 || rank == 5 || rank == ranks.size()) {
      result.measures.push_back({Cat("rank", rank), Cat("Rank ", rank), result.ranks.back()});
    }
  }
  AddVerification(claims, options, verdicts, result);
  AddOpenSet(evaluation_set, trials, options, verdicts, result);
  result.measures.push_back({"noFace", "Probes without a usable face", not_found.rate()});
}

// Each fold is judged at the threshold that suits the others. A single fold is cut in two.
void AggregatePairs(const EvaluationSet& evaluation_set, std::span<const Claim> claims,
                    const EvalOptions& options, bool verdicts, Evaluation& result) {
  const std::vector<ImagePair>& pairs = evaluation_set.protocol().pairs;
  const bool one_fold = pairs.front().fold == pairs.back().fold;
  std::map<int, std::vector<size_t>> folds;
  for (size_t i = 0; i < pairs.size(); ++i) folds[one_fold ? i % 2 : pairs[i].fold].push_back(i);
  Tally right;
  Tally not_found;
  for (const auto& [fold, tested] : folds) {
    std::vector<Comparison> others;
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (!std::ranges::binary_search(tested, i)) others.push_back(claims[i].comparison);
    }
    const float threshold = MostAccurateThreshold(std::move(others));
    for (const size_t i : tested) {
      const auto [person, genuine, distance] = claims[i].comparison;
      const bool correct = (distance <= threshold) == genuine;
      right.Add(person, correct);
      not_found.Add(person, std::isinf(distance));
      if (correct || std::isinf(distance)) continue;
      result.confusions.push_back(
          {pairs[i].first, pairs[i].second, std::abs(distance - threshold)});
    }
  }
  result.measures.push_back({"accuracy", "Pairs judged right", right.rate()});
  AddVerification(claims, options, verdicts, result);
  result.measures.push_back({"noFace", "Pairs without two usable faces", not_found.rate()});
}

// Leaves the last model in `options`.
absl::StatusOr<std::vector<ProbeTrial>> RetrainWithoutEachProbe(const EvaluationSet& evaluation_set,
                                                                EvalOptions& options,
                                                                const Progress& progress) {
  const Protocol& protocol = evaluation_set.protocol();
  std::vector<ProbeTrial> trials;
  for (const size_t& probe : protocol.members) {
    if (progress) progress("leaving one out", trials.size(), protocol.members.size());
    std::vector<size_t> others = protocol.gallery;
    std::erase(others, probe);
    FS_ASSIGN_OR_RETURN(options.model, evaluation_set.TrainOn(others, options.training, {}));
    FS_ASSIGN_OR_RETURN(auto tried, RunProbes(evaluation_set, options, others, {&probe, 1}, {}));
    trials.push_back(std::move(tried[0]));
  }
  return trials;
}

}  // namespace

const Rate* Evaluation::Find(std::string_view key) const {
  const auto measure = std::ranges::find(measures, key, &Measure::key);
  return measure == measures.end() ? nullptr : &measure->rate;
}

absl::StatusOr<Evaluation> Evaluate(const EvaluationSet& evaluation_set, const EvalOptions& given,
                                    const Progress& progress) {
  const Protocol& protocol = evaluation_set.protocol();
  EvalOptions options = given;
  const bool retrain = protocol.leave_one_out && !options.model;
  if (retrain) options.training.calibrate = false;
  const bool verdicts = options.model ? !options.leading_weights : options.training.calibrate;
  if (!options.model && !retrain) {
    FS_ASSIGN_OR_RETURN(options.model,
                        evaluation_set.TrainOn(protocol.gallery, options.training, progress));
  }

  Evaluation result;
  if (protocol.pairs.empty()) {
    std::vector<size_t> probes = protocol.members;
    std::ranges::copy(protocol.strangers, std::back_inserter(probes));
    FS_ASSIGN_OR_RETURN(
        const std::vector<ProbeTrial> trials,
        retrain ? RetrainWithoutEachProbe(evaluation_set, options, progress)
                : RunProbes(evaluation_set, options, protocol.gallery, probes, progress));
    AggregateProbes(evaluation_set, trials, options, verdicts, result);
  } else {
    FS_ASSIGN_OR_RETURN(const std::vector<Claim> claims,
                        RunPairs(evaluation_set, options, progress));
    AggregatePairs(evaluation_set, claims, options, verdicts, result);
  }
  std::ranges::stable_sort(result.confusions, std::greater(), &Confusion::margin);
  result.model = options.model;
  result.dimensions = std::min(options.model->matching().dimensions,
                               options.leading_weights.value_or(kAllComponents));
  return result;
}

absl::StatusOr<std::vector<Evaluation>> Sweep(const EvaluationSet& evaluation_set,
                                              EvalOptions options, std::span<const int> components,
                                              const Progress& progress) {
  std::vector<Evaluation> results;
  for (const int count : components) {
    if (!options.model) {
      options.training.calibrate = false;
      options.training.variance.reset();
      options.training.components = count;
    } else if (options.model->channel_count() == 1) {
      options.leading_weights = count;
    } else {
      return Error(v1::MODEL_UNSUITABLE, "--sweep: this model joins several sets of weights, so ",
                   "none lead; give training options instead of --model");
    }
    FS_ASSIGN_OR_RETURN(results.emplace_back(), Evaluate(evaluation_set, options, progress));
    results.back().model.reset();
  }
  return results;
}

}  // namespace facespace
