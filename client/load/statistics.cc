#include "client/load/statistics.h"

#include <algorithm>
#include <cmath>

namespace facespace {
namespace {

// Bucket i ends at kMinLatencyMs * exp(i * kBucketWidth).
constexpr double kMinLatencyMs = 0.001;
constexpr double kBucketWidth = 0.0099;

}  // namespace

void LatencyHistogram::Add(double ms) {
  const auto bucket =
      static_cast<size_t>(std::ceil(std::log(std::max(ms / kMinLatencyMs, 1.0)) / kBucketWidth));
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  total_ms_ += ms;
  max_ms_ = std::max(max_ms_, ms);
}

double LatencyHistogram::mean_ms() const { return count_ == 0 ? 0 : total_ms_ / count_; }

double LatencyHistogram::QuantileMs(double share) const {
  auto remaining = std::max<int64_t>(std::ceil(share * count_), 1);
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    remaining -= buckets_[bucket];
    if (remaining <= 0) return std::min(kMinLatencyMs * std::exp(bucket * kBucketWidth), max_ms_);
  }
  return max_ms_;
}

}  // namespace facespace
