// The result table: one row per feature and one column per interface.

#ifndef FACESPACE_TESTS_BENCH_FEATURES_TABLE_H_
#define FACESPACE_TESTS_BENCH_FEATURES_TABLE_H_

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/gallery/gallery.h"
#include "tests/service/test_server.h"

namespace facespace {

using Work = std::function<void()>;

// Returns the median time of 3 to 200 runs, as many as fit in 200 ms. `prepare` runs before each,
// untimed.
double MeasureMedianMs(const Work& work, const Work& prepare = nullptr);

// The time of a peer implementation, or a lower bound on the cost.
struct Baseline {
  std::string name;
  double ms = 0;
};

// Empty fields are not measured.
struct Feature {
  std::string name;
  Work library{};
  std::string method{};  // A unary RPC, which is called with `request` over gRPC and as JSON.
  std::shared_ptr<google::protobuf::Message> request{};
  Work grpc{};                         // Alternative to `method` and `request`.
  std::vector<std::string> command{};  // The arguments of `facespace`.
  Work prepare{};
  Baseline baseline{};
};

template <typename Request>
std::shared_ptr<google::protobuf::Message> Shared(Request request) {
  return std::make_shared<Request>(std::move(request));
}

inline std::span<const float> WeightsOf(const v1::Input& input) {
  return {input.weights().values().data(), static_cast<size_t>(input.weights().values_size())};
}

void PrintHeading(const std::string& title);

// Measures and prints one row. `server` may be null if only `feature.library` is set.
void PrintFeature(const Feature& feature, const TestServer* server = nullptr);

// Runs `facespace`, and throws if it fails.
void RunCommand(const TestServer& server, const std::vector<std::string>& arguments);

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_FEATURES_TABLE_H_
