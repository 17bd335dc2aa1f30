#include "server/server.h"

#include <thread>

#include "core/stock/named_models.h"
#include "proto/errors.h"
#include "server/compreface/routes.h"
#include "server/console/console.h"
#include "server/drain.h"
#include "server/http/http_server.h"
#include "server/notify/mqtt_publisher.h"
#include "server/notify/webhook_sender.h"
#include "server/rpc/rpc_server.h"
#include "server/state/expiry_sweeper.h"
#include "server/state/open.h"
#include "server/telemetry/log.h"

namespace facespace {
namespace {

absl::StatusOr<Endpoint> ChooseEndpoint(const ServerOptions& options, const std::string& address,
                                        std::string_view flag) {
  FS_ASSIGN_OR_RETURN(Endpoint endpoint, ResolveEndpoint(address, flag));
  if (endpoint.loopback || options.tls.enabled() || options.allow_plaintext) return endpoint;
  return Error(v1::INVALID_REQUEST, flag, " ", address,
               " would send faces and keys beyond this machine unencrypted. Give --tls-cert and "
               "--tls-key, or --allow-plaintext if a gateway on a private network adds TLS");
}

absl::StatusOr<std::unique_ptr<State>> OpenServerState(const ServerOptions& options) {
  OpenOptions open{.data_directory = options.data, .database = options.database};
  std::string file;
  if (!options.model.empty()) {
    FS_ASSIGN_OR_RETURN(file, ReadModelBytes(options.model));
    open.model = file;
    open.model_name = options.model.string();
  }
  return OpenState(open);
}

}  // namespace

struct Server::Impl {
  std::unique_ptr<State> state;
  std::unique_ptr<ExpirySweeper> expiry_sweeper;
  std::unique_ptr<Dispatcher> dispatcher;
  std::jthread webhook_sender;
  std::jthread mqtt_publisher;
  std::unique_ptr<RpcServer> rpc;
  std::unique_ptr<HttpServer> http;
};

Server::Server() : impl_(std::make_unique<Impl>()) {}

Server::~Server() {
  if (!impl_->dispatcher) return;
  if (ChangeLogTailer* const tailer = impl_->state->tailer()) tailer->Observe(nullptr);
  impl_->dispatcher->Stop();
  impl_->webhook_sender.request_stop();
  impl_->mqtt_publisher.request_stop();
  // Both wait for the same deadline. The first also ends the health watchers' calls.
  impl_->rpc.reset();
  impl_->http.reset();
}

void Server::Drain(std::chrono::seconds duration) {
  if (ChangeLogTailer* const tailer = impl_->state->tailer()) tailer->Observe(nullptr);
  impl_->dispatcher->Drain();
  impl_->rpc->SetServing(false);
  absl::Status status = IgnoreNewConnections(impl_->rpc->port());
  if (impl_->http) status.Update(IgnoreNewConnections(impl_->http->port()));
  if (!status.ok()) Log(LogLevel::kWarning, FromAbsl(status.message()));
  std::this_thread::sleep_for(duration);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto server = std::make_unique<Server>();
  Impl& impl = *server->impl_;
  if (!options.admin_key.empty()) {
    FS_RETURN_IF_ERROR(Annotate(ValidateAdminKey(options.admin_key), "FACESPACE_ADMIN_KEY"));
  }
  FS_RETURN_IF_ERROR(CheckTlsFiles(options.tls));
  FS_ASSIGN_OR_RETURN(server->rpc_endpoint_, ChooseEndpoint(options, options.listen, "--listen"));
  std::optional<Endpoint> http;
  if (options.http_listen != "off") {
    FS_ASSIGN_OR_RETURN(http, ChooseEndpoint(options, options.http_listen, "--http-listen"));
  }
  std::optional<notify::MqttAddress> broker;
  if (!options.mqtt.empty()) {
    FS_ASSIGN_OR_RETURN(broker, notify::ParseMqttUrl(options.mqtt));
  }

  FS_ASSIGN_OR_RETURN(impl.state, OpenServerState(options));
  impl.expiry_sweeper = std::make_unique<ExpirySweeper>(*impl.state);
  server->model_id_ = impl.state->snapshot()->model->id();
  server->model_title_ = impl.state->snapshot()->model->title();
  server->face_count_ = impl.state->snapshot()->FaceCount();
  std::string admin_key = options.admin_key;
  if (admin_key.empty()) {
    FS_ASSIGN_OR_RETURN(admin_key, LoadOrCreateAdminKey(options.data));
  }
  impl.dispatcher = std::make_unique<Dispatcher>(
      *impl.state,
      DispatcherOptions{.admin_key = admin_key,
                        .thread_count = options.thread_count,
                        .available_memory_bytes = GetAvailableMemoryBytes(options.thread_count),
                        .idle_timeout = std::chrono::seconds(options.idle_timeout_seconds),
                        .min_face_px = options.min_face_px});
  server->available_memory_bytes_ = impl.dispatcher->available_memory_bytes();
  impl.webhook_sender = notify::StartWebhookSender(impl.dispatcher->event_log());
  if (broker) {
    FS_ASSIGN_OR_RETURN(impl.mqtt_publisher,
                        notify::StartMqttPublisher(impl.dispatcher->event_log(), *broker));
  }

  FS_ASSIGN_OR_RETURN(impl.rpc, RpcServer::Start(*impl.dispatcher, server->rpc_endpoint_,
                                                 options.tls, options.thread_count));
  server->rpc_endpoint_.port = impl.rpc->port();
  if (http) {
    const std::chrono::seconds timeout(options.http_timeout_seconds);
    FS_ASSIGN_OR_RETURN(
        impl.http,
        HttpServer::Start(*impl.dispatcher, {*http, options.tls, options.thread_count, timeout,
                                             ConsoleFiles(), AddCompreFaceRoutes}));
    http->port = impl.http->port();
    server->http_url_ = Cat(options.tls.enabled() ? "https://" : "http://", http->Address());
  }
  if (ChangeLogTailer* const tailer = impl.state->tailer()) {
    tailer->Observe([&impl](const absl::Status& status) {
      impl.rpc->SetServing(status.ok());
      Log(status.ok() ? LogLevel::kInfo : LogLevel::kError,
          status.ok() ? "caught up with the database" : FromAbsl(status.message()));
    });
  }
  return server;
}

}  // namespace facespace
