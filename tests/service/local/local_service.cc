#include "tests/service/local/local_service.h"

#include <chrono>
#include <future>

#include "proto/errors.h"
#include "server/dispatch/call.h"
#include "server/dispatch/method_table.h"
#include "server/state/open.h"
#include "server/telemetry/log.h"

namespace facespace {
namespace {

constexpr char kAdminKey[] = "key";
constexpr std::chrono::milliseconds kFirstResponseTimeout(20);

}  // namespace

struct LocalService::Impl {
  std::unique_ptr<State> state;
  std::unique_ptr<Dispatcher> dispatcher;
};

LocalService::LocalService() : impl_(std::make_unique<Impl>()) {}
LocalService::~LocalService() = default;

absl::StatusOr<std::unique_ptr<LocalService>> LocalService::Open(
    const std::filesystem::path& data_directory, std::string_view model) {
  ConfigureLog(LogLevel::kError, LogFormat::kText);
  auto service = std::make_unique<LocalService>();
  Impl& impl = *service->impl_;
  FS_ASSIGN_OR_RETURN(impl.state,
                      OpenState({.data_directory = data_directory, .fallback_model = model}));
  impl.dispatcher =
      std::make_unique<Dispatcher>(*impl.state, DispatcherOptions{.admin_key = kAdminKey});
  return service;
}

absl::Status LocalService::Invoke(std::string_view method, const Message& request,
                                  Message& response) {
  Call call(*impl_->dispatcher, *FindMethodSpec(method), {.api_key = kAdminKey});
  FS_RETURN_IF_ERROR(call.Admit());
  const auto parse = [&](Message& parsed) {
    parsed.CopyFrom(request);
    return absl::OkStatus();
  };
  const bool is_endless = method == "WatchEvents";
  do {
    const auto result = std::make_shared<std::promise<absl::Status>>();
    const auto done = [result](const absl::Status& status) { result->set_value(status); };
    call.has_more_responses() ? call.Continue(done)
                              : call.Handle(request.ByteSizeLong(), parse, done);
    std::future<absl::Status> status = result->get_future();
    if (is_endless && status.wait_for(kFirstResponseTimeout) == std::future_status::timeout) {
      call.Cancel(Error(v1::DEADLINE_PASSED, "the stream has nothing to send"));
    }
    FS_RETURN_IF_ERROR(status.get());
  } while (call.has_more_responses() && !is_endless);
  response.CopyFrom(*call.response());
  return absl::OkStatus();
}

}  // namespace facespace
