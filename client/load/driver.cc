#include "client/load/driver.h"

#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "client/channel.h"
#include "client/load/async_call.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using Clock = AsyncCall::Clock;
using Seconds = std::chrono::duration<double>;

constexpr std::chrono::milliseconds kProgressInterval(100);
constexpr std::chrono::seconds kConnectTimeout(2);
constexpr double kMaxSlices = 120;

Clock::duration ToDuration(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
}

std::string GetReasonName(const absl::Status& status) {
  return GetErrorReason(status) != v1::ERROR_REASON_UNSPECIFIED
             ? v1::ErrorReason_Name(GetErrorReason(status))
             : absl::StatusCodeToString(status.code());
}

class LoadRun {
 public:
  LoadRun(const ClientOptions& options, const Workload& workload, const LoadPlan& plan)
      : options_(options), workload_(workload), plan_(plan), queues_(plan.threads) {
    const auto connected_by = std::chrono::system_clock::now() + kConnectTimeout;
    for (int i = 0; i < std::max(plan.connections, plan.threads); ++i) {
      const std::shared_ptr<grpc::Channel> channel = OpenChannel(options);
      channel->WaitForConnected(connected_by);
      stubs_.emplace_back(channel);
    }
    result_.rate = plan.rate;
    result_.concurrency = plan.rate > 0 ? 0 : plan.concurrency;
    result_.timeline.resize(static_cast<size_t>(std::clamp(plan.seconds * 4, 1.0, kMaxSlices)));
    result_.slice_seconds = plan.seconds / result_.timeline.size();
  }

  LoadResult Run(const LoadProgressCallback& on_progress) {
    begin_ = Clock::now() + ToDuration(plan_.warmup_seconds);
    end_ = begin_ + ToDuration(plan_.seconds);
    std::vector<std::jthread> pollers;
    pollers.reserve(queues_.size());
    for (grpc::CompletionQueue& queue : queues_) pollers.emplace_back([&] { Poll(queue); });
    std::jthread starter([this] { plan_.rate > 0 ? RunOpenLoop() : StartClosedLoop(); });
    std::unique_lock lock(mutex_);
    while (Clock::now() < end_.load()) {
      const LoadProgress progress{Seconds(Clock::now() - begin_).count(), result_.total.good(),
                                  result_.total.errors + result_.total.wrong};
      lock.unlock();
      if (on_progress && !on_progress(progress)) end_ = Clock::now();
      std::this_thread::sleep_until(std::min(Clock::now() + kProgressInterval, end_.load()));
      lock.lock();
    }
    lock.unlock();
    starter.join();
    lock.lock();
    idle_.wait(lock, [this] { return in_flight_count_ == 0; });
    lock.unlock();
    for (grpc::CompletionQueue& queue : queues_) queue.Shutdown();
    pollers.clear();
    return SummarizeResult();
  }

 private:
  void StartClosedLoop() {
    for (int i = 0; i < plan_.concurrency; ++i) StartOperation(Clock::now());
  }

  // Runs on its own thread, because a completion queue's timers have only millisecond resolution.
  void RunOpenLoop() {
    prctl(PR_SET_TIMERSLACK, 1);
    std::mt19937_64 random(1);
    std::exponential_distribution<double> gap(plan_.rate);
    double seconds = -plan_.warmup_seconds;
    while (seconds < plan_.seconds) {
      const Clock::time_point due = begin_ + ToDuration(seconds);
      while (Clock::now() < std::min(due, end_.load())) {
        std::this_thread::sleep_until(std::min(due, Clock::now() + kProgressInterval));
      }
      if (due >= end_.load()) return;
      StartOperation(due);
      seconds += plan_.poisson ? gap(random) : 1 / plan_.rate;
    }
  }

  void StartOperation(Clock::time_point due) {
    StepPtr step = workload_();
    std::unique_lock lock(mutex_);
    if (due >= begin_) ++result_.operations;
    if (in_flight_count_ >= kMaxOperationsInFlight) {
      return RecordCall(
          *step, due, absl::CancelledError("not sent: too many operations are under way already"));
    }
    ++in_flight_count_;
    lock.unlock();
    Send(std::move(step), due);
  }

  void Send(StepPtr step, Clock::time_point due) {
    auto* const call = new AsyncCall(std::move(step), due);
    if (!options_.api_key.empty()) call->context().AddMetadata("authorization", bearer_);
    call->context().set_deadline(std::chrono::system_clock::now() + options_.deadline -
                                 (Clock::now() - due));
    const size_t stub = sent_++ % stubs_.size();
    call->Start(stubs_[stub], queues_[stub % queues_.size()]);
  }

  void Poll(grpc::CompletionQueue& queue) {
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
      auto* const call = static_cast<AsyncCall*>(tag);
      if (call->Advance(ok)) OnCallFinished(*std::unique_ptr<AsyncCall>(call));
    }
  }

  void OnCallFinished(const AsyncCall& call) {
    absl::StatusOr<CheckResult> result = call.status().ok()
                                             ? CheckResponse(call.step(), call.response_bytes())
                                             : ConvertGrpcStatus(call.status(), options_);
    std::unique_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    RecordCall(call.step(), call.due(), result);
    // A started operation always completes, because its later calls undo the earlier ones.
    StepPtr next = result.ok() ? std::move(result->next) : nullptr;
    if (!next && (plan_.rate > 0 || now >= end_.load())) {
      if (--in_flight_count_ == 0) idle_.notify_one();
      return;
    }
    if (!next && now >= begin_) ++result_.operations;
    lock.unlock();
    Send(next ? std::move(next) : workload_(), now);
  }

  // Requires `mutex_`.
  void RecordCall(const Step& step, Clock::time_point due,
                  const absl::StatusOr<CheckResult>& result) {
    const Clock::time_point now = Clock::now();
    const auto add = [&](CallStatistics& statistics) {
      if (!result.ok()) {
        ++statistics.errors;
      } else if (!result->is_correct) {
        ++statistics.wrong;
      } else {
        statistics.latencies.Add(1000 * Seconds(now - due).count());
      }
    };
    if (now < begin_) return;
    CallStatistics& method = result_.by_method[step.name];
    if (now < end_.load()) {
      const auto slice = static_cast<size_t>(Seconds(now - begin_).count() / result_.slice_seconds);
      add(result_.timeline[std::min(slice, result_.timeline.size() - 1)]);
      if (result.ok() && result->is_correct)
        ++method.calls_per_second;  // Divided by the duration at the end.
    }
    if (due < begin_) return;
    add(method);
    add(result_.total);
    if (result.ok()) return;
    ErrorCount& errors = result_.by_reason[GetReasonName(result.status())];
    if (errors.count++ == 0) errors.first_message = std::string(result.status().message());
  }

  LoadResult SummarizeResult() {
    result_.seconds = std::max(Seconds(end_.load() - begin_).count(), 0.0);
    for (auto& [name, statistics] : result_.by_method) {
      if (result_.seconds > 0) statistics.calls_per_second /= result_.seconds;
      result_.total.calls_per_second += statistics.calls_per_second;
    }
    result_.timeline.resize(std::lround(result_.seconds / result_.slice_seconds));
    for (CallStatistics& slice : result_.timeline) {
      slice.calls_per_second = slice.good() / result_.slice_seconds;
    }
    return std::move(result_);
  }

  const ClientOptions& options_;
  const std::string bearer_ = "Bearer " + options_.api_key;
  const Workload& workload_;
  const LoadPlan& plan_;
  std::deque<grpc::CompletionQueue> queues_;
  std::vector<grpc::GenericStub> stubs_;
  std::atomic<size_t> sent_ = 0;
  Clock::time_point begin_;
  std::atomic<Clock::time_point> end_;

  std::mutex mutex_;
  std::condition_variable idle_;
  int in_flight_count_ = 0;
  LoadResult result_;
};

}  // namespace

LoadResult RunLoad(const ClientOptions& options, const Workload& workload, const LoadPlan& plan,
                   const LoadProgressCallback& on_progress) {
  // Debian's Abseil enables deadlock detection, which slows every gRPC mutex.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return LoadRun(options, workload, plan).Run(on_progress);
}

}  // namespace facespace
