#include "server/rpc/rpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <algorithm>
#include <optional>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "server/dispatch/search_batcher.h"
#include "server/rpc/health.h"
#include "server/rpc/rpc_call.h"
#include "server/telemetry/log.h"

namespace facespace {
namespace {

constexpr std::chrono::milliseconds kGoAwayTimeout(100);
constexpr int kCertificateCheckSeconds = 1;
constexpr int kRequestedCallsPerThread = 64;
constexpr size_t kMaxTransportMemoryBytes = size_t{2} << 30;
constexpr int kHandshakeTimeoutMs = 10'000;
constexpr int kKeepaliveMs = 60'000;
constexpr int kMinClientPingMs = 5'000;

// Under overload, waking for each call only to refuse it would take CPU time from the accepted
// calls. Those that arrive during this pause are read together.
constexpr std::chrono::milliseconds kSheddingPause(4);

std::shared_ptr<grpc::ServerCredentials> MakeCredentials(const TlsFiles& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          tls.key, tls.certificate, tls.client_ca, kCertificateCheckSeconds));
  options.watch_identity_key_cert_pairs();
  if (!tls.client_ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

void ConfigureTransport(grpc::ServerBuilder& builder, size_t available_memory_bytes) {
  // With SO_REUSEPORT, a second server would silently take half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Closes connections that never start HTTP/2.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeTimeoutMs);
  // Keepalive pings detect a client that disappeared without closing its connection.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinClientPingMs);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // A small compressed message could inflate to any size before the limit applies.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  // A request that is queued unparsed still counts against the quota. Past the quota, gRPC cancels
  // calls with RESOURCE_EXHAUSTED.
  const size_t quota_bytes =
      available_memory_bytes / 100 * (kGrpcReceiveMemoryPercent + kRequestMemoryPercent);
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(std::min(quota_bytes, kMaxTransportMemoryBytes)));
}

// Runs until the queue is shut down.
void RunEventLoop(CallQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  const auto poll_event = [&] {
    return queue.events->AsyncNext(&tag, &ok, gpr_time_0(GPR_CLOCK_MONOTONIC)) ==
           grpc::CompletionQueue::GOT_EVENT;
  };
  const auto wait_for_event = [&] {
    if (queue.dispatcher.scheduler().IsShedding()) {
      if (poll_event()) return true;
      std::this_thread::sleep_for(kSheddingPause);
    }
    return queue.events->Next(&tag, &ok);
  };
  SearchBatcher batcher(queue.dispatcher.metrics());
  while (wait_for_event()) {
    do {
      RpcCall::HandleEvent(tag, ok, batcher);
    } while (batcher.WantsMore() && poll_event());
    batcher.Flush();
  }
}

}  // namespace

struct RpcServer::Impl {
  grpc::AsyncGenericService service;
  HealthService health;
  std::optional<CallQueue> queue;
  std::unique_ptr<grpc::Server> server;
  std::vector<std::thread> threads;
};

RpcServer::RpcServer() : impl_(std::make_unique<Impl>()) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(Dispatcher& dispatcher,
                                                            const Endpoint& endpoint,
                                                            const TlsFiles& tls, int thread_count) {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    // Below errors, gRPC's traces hold headers and bodies.
    if (entry->severity == GPR_LOG_SEVERITY_ERROR) Log(LogLevel::kWarning, entry->message);
  });
  // Debian builds Abseil with a deadlock detector, which each of gRPC's locks would pay for.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  auto rpc = std::make_unique<RpcServer>();
  Impl& impl = *rpc->impl_;
  grpc::ServerBuilder builder;
  ConfigureTransport(builder, dispatcher.available_memory_bytes());
  builder.AddListeningPort(endpoint.Address(), MakeCredentials(tls), &rpc->port_);
  builder.RegisterAsyncGenericService(&impl.service);
  // gRPC ties each connection to one queue, so with a queue a thread one client would get one core.
  CallQueue& queue =
      impl.queue.emplace(dispatcher, impl.health, impl.service, builder.AddCompletionQueue());
  impl.server = builder.BuildAndStart();
  if (!impl.server) return Error(v1::IN_USE, "cannot listen on ", endpoint.Address());
  for (int i = 0; i < thread_count * kRequestedCallsPerThread; ++i) RpcCall::RequestNext(queue);
  for (int i = 0; i < thread_count; ++i) {
    impl.threads.emplace_back(RunEventLoop, std::ref(queue));
  }
  return rpc;
}

void RpcServer::SetServing(bool is_serving) { impl_->health.SetServing(is_serving); }

RpcServer::~RpcServer() {
  impl_->health.Stop();
  if (impl_->server) {
    // Shutdown would also wait for idle connections, whose clients are slow to acknowledge GOAWAY.
    impl_->queue->dispatcher.WaitForOpenCalls();
    impl_->server->Shutdown(std::chrono::system_clock::now() + kGoAwayTimeout);
  }
  if (std::optional<CallQueue>& queue = impl_->queue) {
    while (queue->live_call_count > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    queue->events->Shutdown();
  }
  for (std::thread& thread : impl_->threads) thread.join();
}

}  // namespace facespace
