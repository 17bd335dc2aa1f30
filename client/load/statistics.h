// The statistics of a load test.

#ifndef FACESPACE_CLIENT_LOAD_STATISTICS_H_
#define FACESPACE_CLIENT_LOAD_STATISTICS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace facespace {

// A logarithmic histogram of durations, accurate to 1%.
class LatencyHistogram {
 public:
  void Add(double ms);

  int64_t count() const { return count_; }

  // These return 0 while it is empty.
  double mean_ms() const;
  double max_ms() const { return max_ms_; }
  double QuantileMs(double share) const;

 private:
  std::vector<int64_t> buckets_;
  int64_t count_ = 0;
  double total_ms_ = 0;
  double max_ms_ = 0;
};

// Covers the calls that were scheduled in the measured time.
struct CallStatistics {
  int64_t good() const { return latencies.count(); }
  int64_t calls() const { return good() + errors + wrong; }

  LatencyHistogram latencies;  // Of successful calls only.
  int64_t errors = 0;
  int64_t wrong = 0;

  // Counts correct responses received in the measured time, so a backlog does not raise it.
  double calls_per_second = 0;
};

struct ErrorCount {
  int64_t count = 0;
  std::string first_message;
};

struct LoadResult {
  bool clean() const { return total.errors == 0 && total.wrong == 0; }

  double seconds = 0;
  double rate = 0;  // As planned: 0 for a closed loop.
  int concurrency = 0;
  int64_t operations = 0;  // Begun in the measured time.
  CallStatistics total;
  std::map<std::string, CallStatistics> by_method;
  std::map<std::string, ErrorCount> by_reason;

  // Equal slices of the measured time. A call counts in the slice in which it ended.
  std::vector<CallStatistics> timeline;
  double slice_seconds = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_STATISTICS_H_
