#include "server/rpc/health.h"

#include <optional>
#include <utility>

#include "grpc/health/v1/health.pb.h"
#include "proto/api/wire.h"

namespace facespace {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

bool IsKnownService(const HealthCheckRequest& request) {
  return request.service().empty() || request.service() == GetApiDescriptor().full_name();
}

HealthCheckResponse MakeHealthResponse(const HealthCheckRequest& request, bool is_serving) {
  HealthCheckResponse response;
  response.set_status(is_serving ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING);
  if (!IsKnownService(request)) response.set_status(HealthCheckResponse::SERVICE_UNKNOWN);
  return response;
}

template <typename Handler>
MethodSpec MakeHealthMethod(const char* name, Handler handler) {
  return MakeMethodSpec<HealthCheckRequest>(
      HealthCheckRequest::descriptor()->file()->service(0)->FindMethodByName(name),
      {.needs_key = false}, WorkerPoolKind::kInline, [handler] { return handler; });
}

}  // namespace

HealthService::HealthService() {
  const auto check = [this](
                         const Context&,
                         const HealthCheckRequest& request) -> absl::StatusOr<HealthCheckResponse> {
    if (!IsKnownService(request)) return absl::NotFoundError("there is no such service");
    return MakeHealthResponse(request, is_serving_ && !is_stopped_);
  };
  const auto watch = [this](const Context&, const HealthCheckRequest& request)
      -> absl::StatusOr<ResponseStream<HealthCheckResponse>> {
    auto next = [this, &request, sent_status = std::optional<int>()](const Context&) mutable {
      StreamItem<HealthCheckResponse> item{.is_last = is_stopped_};
      const HealthCheckResponse response =
          MakeHealthResponse(request, is_serving_ && !item.is_last);
      if (std::exchange(sent_status, response.status()) != response.status())
        item.response = response;
      return item;
    };
    return ResponseStream<HealthCheckResponse>{next, AddWatcher()};
  };
  check_method_ = MakeHealthMethod("Check", check);
  watch_method_ = MakeHealthMethod("Watch", watch);
}

const MethodSpec* HealthService::FindMethod(std::string_view path) const {
  if (path == "/grpc.health.v1.Health/Check") return &check_method_;
  return path == "/grpc.health.v1.Health/Watch" ? &watch_method_ : nullptr;
}

void HealthService::SetServing(bool is_serving) {
  is_serving_ = is_serving;
  NotifyWatchers();
}

void HealthService::Stop() {
  is_stopped_ = true;
  NotifyWatchers();
}

std::shared_ptr<StreamSignal> HealthService::AddWatcher() {
  auto signal = std::make_shared<StreamSignal>();
  const std::lock_guard lock(mutex_);
  std::erase_if(watchers_, [](const auto& watcher) { return watcher.expired(); });
  watchers_.push_back(signal);
  return signal;
}

void HealthService::NotifyWatchers() {
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<StreamSignal>& watcher : watchers_) {
    if (const auto signal = watcher.lock()) signal->Notify();
  }
}

}  // namespace facespace
