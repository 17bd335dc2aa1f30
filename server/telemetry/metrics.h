// The server's Prometheus metrics. docs/operating.md lists them.

#ifndef FACESPACE_SERVER_TELEMETRY_METRICS_H_
#define FACESPACE_SERVER_TELEMETRY_METRICS_H_

#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "facespace/v1/insight.pb.h"
#include "facespace/v1/recognition.pb.h"

namespace facespace {

enum class Stage { kQueue, kLocate, kProject, kSearch, kCommit };

enum class DeliveryChannel { kWebhook, kMqtt };

// A gauge sampled at scrape time. Readings with the same name must be adjacent.
struct GaugeReading {
  std::string name;
  std::string help;
  double value = 0;
  std::string label_name{};  // Empty for none.
  std::string label_value{};
};

// Thread-safe.
class Metrics {
 public:
  using Clock = std::chrono::steady_clock;

  Metrics();
  ~Metrics();

  // `method` is an index into the service's methods.
  void CountCall(int method, const absl::Status& status, Clock::time_point start);
  void CountStage(Stage stage, Clock::time_point start);
  void CountVerdict(v1::Verdict verdict);
  // `verdict` is VERDICT_MATCH or VERDICT_UNKNOWN.
  void CountEvent(v1::Verdict verdict);
  void CountDelivery(DeliveryChannel channel, double delay_seconds);
  void CountFailedDelivery(DeliveryChannel channel);

  // Runs `work`, records its duration under `stage`, and returns its result.
  template <typename Work>
  auto Time(Stage stage, const Work& work) {
    const Clock::time_point start = Clock::now();
    auto result = work();
    CountStage(stage, start);
    return result;
  }

  std::string Render(std::span<const GaugeReading> gauges) const;
  v1::GetActivityResponse GetActivity() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_TELEMETRY_METRICS_H_
