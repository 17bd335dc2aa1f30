#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "proto/api/wire.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr std::array kBucketSeconds = {0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005,
                                       0.01,    0.025,  0.05,    0.1,    0.25,  1.0,    5.0};

double GetSecondsSince(Metrics::Clock::time_point start) {
  return std::chrono::duration<double>(Metrics::Clock::now() - start).count();
}

}  // namespace

// Looking a series up by its labels takes a lock, so the frequently used ones are cached.
struct Metrics::Families {
  const Clock::time_point start = Clock::now();
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>* calls = nullptr;
  std::vector<prometheus::Counter*> ok_calls;
  std::vector<prometheus::Histogram*> call_seconds;
  std::vector<prometheus::Histogram*> stage_seconds;
  std::vector<prometheus::Counter*> verdicts;
  std::vector<prometheus::Counter*> events;
  std::vector<prometheus::Histogram*> delivery_seconds;
  std::vector<prometheus::Counter*> delivery_failures;
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {
  const auto add_family = [&](auto builder, const char* name, const char* help) {
    return &builder.Name(name).Help(help).Register(families_->registry);
  };
  families_->calls = add_family(prometheus::BuildCounter(), "facespace_calls_total",
                                "Calls that ended, by method and by OK or the error's reason.");
  const auto buckets = std::ranges::to<std::vector>(kBucketSeconds);
  auto* const calls = add_family(prometheus::BuildHistogram(), "facespace_call_seconds",
                                 "Time from a call's start to its end.");
  for (int i = 0; i < GetApiDescriptor().method_count(); ++i) {
    const std::string& method = GetApiDescriptor().method(i)->name();
    families_->ok_calls.push_back(&families_->calls->Add({{"method", method}, {"result", "OK"}}));
    families_->call_seconds.push_back(&calls->Add({{"method", method}}, buckets));
  }
  auto* const stages = add_family(prometheus::BuildHistogram(), "facespace_stage_seconds",
                                  "Time in each stage of a call.");
  for (const char* stage : {"queue", "locate", "project", "search", "commit"}) {
    families_->stage_seconds.push_back(&stages->Add({{"stage", stage}}, buckets));
  }
  auto* const verdicts = add_family(prometheus::BuildCounter(), "facespace_verdicts_total",
                                    "Verdicts given on faces.");
  for (const char* verdict : {"match", "unknown", "not_a_face"}) {
    families_->verdicts.push_back(&verdicts->Add({{"verdict", verdict}}));
  }
  auto* const events = add_family(prometheus::BuildCounter(), "facespace_events_total",
                                  "Events stored, by their first verdict.");
  for (const char* verdict : {"match", "unknown"}) {
    families_->events.push_back(&events->Add({{"verdict", verdict}}));
  }
  auto* const deliveries =
      add_family(prometheus::BuildHistogram(), "facespace_delivery_seconds",
                 "Time from storing an event to a receiver's acknowledgement.");
  auto* const failures = add_family(prometheus::BuildCounter(), "facespace_delivery_failures_total",
                                    "Failed attempts to reach a receiver of events.");
  for (const char* channel : {"webhook", "mqtt"}) {
    families_->delivery_seconds.push_back(&deliveries->Add({{"channel", channel}}, buckets));
    families_->delivery_failures.push_back(&failures->Add({{"channel", channel}}));
  }
}

Metrics::~Metrics() = default;

void Metrics::CountCall(int method, const absl::Status& status, Clock::time_point start) {
  families_->call_seconds[method]->Observe(GetSecondsSince(start));
  if (status.ok()) {
    families_->ok_calls[method]->Increment();
    return;
  }
  families_->calls
      ->Add({{"method", GetApiDescriptor().method(method)->name()},
             {"result", v1::ErrorReason_Name(GetErrorReason(status))}})
      .Increment();
}

void Metrics::CountStage(Stage stage, Clock::time_point start) {
  families_->stage_seconds[static_cast<int>(stage)]->Observe(GetSecondsSince(start));
}

void Metrics::CountVerdict(v1::Verdict verdict) {
  families_->verdicts[verdict - v1::VERDICT_MATCH]->Increment();
}

void Metrics::CountEvent(v1::Verdict verdict) {
  families_->events[verdict - v1::VERDICT_MATCH]->Increment();
}

void Metrics::CountDelivery(DeliveryChannel channel, double delay_seconds) {
  families_->delivery_seconds[static_cast<int>(channel)]->Observe(delay_seconds);
}

void Metrics::CountFailedDelivery(DeliveryChannel channel) {
  families_->delivery_failures[static_cast<int>(channel)]->Increment();
}

std::string Metrics::Render(std::span<const GaugeReading> gauges) const {
  std::vector<prometheus::MetricFamily> families = families_->registry.Collect();
  for (const GaugeReading& gauge : gauges) {
    if (families.back().name != gauge.name) {
      families.push_back({gauge.name, gauge.help, prometheus::MetricType::Gauge, {}});
    }
    prometheus::ClientMetric& metric = families.back().metric.emplace_back();
    metric.gauge.value = gauge.value;
    if (!gauge.label_name.empty()) metric.label.push_back({gauge.label_name, gauge.label_value});
  }
  return prometheus::TextSerializer().Serialize(families);
}

v1::GetActivityResponse Metrics::GetActivity() const {
  v1::GetActivityResponse activity;
  activity.set_uptime_seconds(GetSecondsSince(families_->start));
  activity.mutable_bucket_seconds()->Assign(kBucketSeconds.begin(), kBucketSeconds.end());
  for (int i = 0; i < GetApiDescriptor().method_count(); ++i) {
    const prometheus::ClientMetric::Histogram seconds =
        families_->call_seconds[i]->Collect().histogram;
    const auto calls = static_cast<int64_t>(seconds.sample_count);
    if (calls == 0) continue;
    v1::GetActivityResponse::Method& method = *activity.add_methods();
    method.set_name(GetApiDescriptor().method(i)->name());
    method.set_calls(calls);
    method.set_errors(std::max<int64_t>(calls - families_->ok_calls[i]->Value(), 0));
    for (size_t bucket = 0; bucket < kBucketSeconds.size(); ++bucket) {
      method.add_calls_within(seconds.bucket[bucket].cumulative_count);
    }
  }
  activity.set_matches(families_->verdicts[0]->Value());
  activity.set_unknowns(families_->verdicts[1]->Value());
  activity.set_not_faces(families_->verdicts[2]->Value());
  return activity;
}

}  // namespace facespace
