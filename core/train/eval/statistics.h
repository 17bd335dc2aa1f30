// Rates with their uncertainty, and the trade-off between the two kinds of error.

#ifndef FACESPACE_CORE_TRAIN_EVAL_STATISTICS_H_
#define FACESPACE_CORE_TRAIN_EVAL_STATISTICS_H_

#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <vector>

namespace facespace {

// A share from 0 to 1, with its 95% confidence interval.
struct Rate {
  double value = 0;
  double low = 0;
  double high = 1;
  int64_t count = 0;
  int64_t total = 0;  // 0 for a rate that is not one count over another.
};

// Counts the occurrences of an event, by person.
class Tally {
 public:
  void Add(int person, bool happened);

  // Wilson's interval. One person's trials tend to go the same way, so the number of trials is
  // first divided by the design effect (Kish 1965) that the spread between people shows.
  Rate rate() const;

 private:
  struct Counts {
    int64_t count = 0;
    int64_t total = 0;
  };
  std::map<int, Counts> people_;
};

// The distance of a comparison that could not be made. No threshold accepts it.
inline constexpr float kNeverAccepted = std::numeric_limits<float>::infinity();

struct Comparison {
  int person = 0;  // Who made the claim.
  bool genuine = false;
  float distance = 0;
};

// The rates when distances up to `threshold` are accepted.
struct RocPoint {
  float threshold = 0;
  double false_match_rate = 0;
  double true_match_rate = 0;
};

// From accepting nothing, a point for each finite distance. Empty unless both kinds occur.
std::vector<RocPoint> RocCurve(std::vector<Comparison> comparisons);

// The points of `roc` that a plot needs: a few hundred, closest where false matches are rare.
std::vector<RocPoint> ThinRoc(std::span<const RocPoint> roc);

// The share of the genuine, or of the other, comparisons that `threshold` accepts.
Rate ComputeAcceptRate(std::span<const Comparison> comparisons, bool genuine, float threshold);

// The last point of a curve whose false matches stay within the rate.
RocPoint PointAtFalseMatchRate(std::span<const RocPoint> roc, double rate);

// Halfway between the distance that gets most of `comparisons` right and the next.
float MostAccurateThreshold(std::vector<Comparison> comparisons);

// The mean of the two error rates where they are closest. `roc` is that of `comparisons`.
Rate EqualErrorRate(std::span<const Comparison> comparisons, std::span<const RocPoint> roc);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_EVAL_STATISTICS_H_
