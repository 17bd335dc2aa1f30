#include "core/train/eval/statistics.h"

#include <algorithm>
#include <cmath>

namespace facespace {

void Tally::Add(int person, bool happened) {
  Counts& counts = people_[person];
  counts.count += happened ? 1 : 0;
  ++counts.total;
}

Rate Tally::rate() const {
  Rate rate;
  for (const auto& [person, counts] : people_) {
    rate.count += counts.count;
    rate.total += counts.total;
  }
  if (rate.total == 0) return rate;
  const double share = rate.value = static_cast<double>(rate.count) / rate.total;

  double trials = rate.total;
  if (const double people = people_.size(); people > 1 && share > 0 && share < 1) {
    double spread = 0;
    for (const auto& [person, counts] : people_) {
      spread += std::pow(counts.count - share * counts.total, 2);
    }
    trials /= std::max(1.0, spread * people / (people - 1) / (trials * share * (1 - share)));
  }
  constexpr double kZ = 1.959964;
  const double pull = kZ * kZ / trials;
  const double reach = std::sqrt(pull * (share * (1 - share) + pull / 4));
  rate.low = std::clamp((share + pull / 2 - reach) / (1 + pull), 0.0, share);
  rate.high = std::clamp((share + pull / 2 + reach) / (1 + pull), share, 1.0);
  return rate;
}

std::vector<RocPoint> RocCurve(std::vector<Comparison> comparisons) {
  const double genuine = std::ranges::count(comparisons, true, &Comparison::genuine);
  const double impostors = comparisons.size() - genuine;
  if (genuine == 0 || impostors == 0) return {};
  std::ranges::sort(comparisons, {}, &Comparison::distance);
  std::vector<RocPoint> roc = {{std::numeric_limits<float>::lowest(), 0, 0}};
  int64_t true_matches = 0;
  int64_t false_matches = 0;
  for (const Comparison& comparison : comparisons) {
    if (comparison.distance == kNeverAccepted) break;
    ++(comparison.genuine ? true_matches : false_matches);
    if (roc.back().threshold != comparison.distance) roc.emplace_back();
    roc.back() = {comparison.distance, false_matches / impostors, true_matches / genuine};
  }
  return roc;
}

std::vector<RocPoint> ThinRoc(std::span<const RocPoint> roc) {
  std::vector<RocPoint> kept;
  for (size_t i = 1; i < roc.size(); ++i) {
    const bool last = i + 1 == roc.size();
    if (!last && roc[i + 1].false_match_rate == roc[i].false_match_rate) continue;
    if (last || kept.empty() || roc[i].false_match_rate > 1.05 * kept.back().false_match_rate) {
      kept.push_back(roc[i]);
    }
  }
  return kept;
}

Rate ComputeAcceptRate(std::span<const Comparison> comparisons, bool genuine, float threshold) {
  Tally tally;
  for (const Comparison& each : comparisons) {
    if (each.genuine == genuine) tally.Add(each.person, each.distance <= threshold);
  }
  return tally.rate();
}

RocPoint PointAtFalseMatchRate(std::span<const RocPoint> roc, double rate) {
  return std::ranges::upper_bound(roc, rate, {}, &RocPoint::false_match_rate)[-1];
}

float MostAccurateThreshold(std::vector<Comparison> comparisons) {
  std::erase_if(comparisons, [](const Comparison& each) { return std::isinf(each.distance); });
  std::ranges::sort(comparisons, {}, &Comparison::distance);
  float best = 0;
  for (int64_t i = 0, gain = 0, best_gain = 0; i < std::ssize(comparisons); ++i) {
    gain += comparisons[i].genuine ? 1 : -1;
    const bool last = i + 1 == std::ssize(comparisons);
    const float next = comparisons[last ? i : i + 1].distance;
    if (gain <= best_gain || (!last && next == comparisons[i].distance)) continue;
    best_gain = gain;
    best = (comparisons[i].distance + next) / 2;
  }
  return best;
}

Rate EqualErrorRate(std::span<const Comparison> comparisons, std::span<const RocPoint> roc) {
  const RocPoint point = std::ranges::min(roc, {}, [](const RocPoint& each) {
    return std::abs(each.false_match_rate - (1 - each.true_match_rate));
  });
  const Rate right = ComputeAcceptRate(comparisons, true, point.threshold);
  const Rate wrong = ComputeAcceptRate(comparisons, false, point.threshold);
  return {.value = (1 - right.value + wrong.value) / 2,
          .low = (1 - right.high + wrong.low) / 2,
          .high = (1 - right.low + wrong.high) / 2};
}

}  // namespace facespace
