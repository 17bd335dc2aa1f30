#include "client/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "proto/address.h"
#include "proto/api/wire.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kInitialReconnectBackoffMs = 100;
constexpr int kMaxReconnectBackoffMs = 2000;

// While a call is open, pings detect a server that has frozen or become unreachable. The server
// allows one ping in 5 s.
constexpr int kKeepaliveIntervalMs = 10'000;
constexpr int kKeepaliveTimeoutMs = 20'000;

bool IsLocal(const ClientOptions& options) {
  const std::optional<HostPort> parts = SplitHostPort(options.server);
  return parts && IsLoopback(parts->host);
}

bool UsesTls(const ClientOptions& options) {
  if (options.security != Security::kAutomatic) return options.security == Security::kTls;
  return !IsLocal(options) || !options.ca_pem.empty() || !options.certificate_pem.empty();
}

}  // namespace

std::shared_ptr<grpc::Channel> OpenChannel(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);  // Link::Call retries idempotent calls.
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, IsLocal(options) ? 0 : 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kInitialReconnectBackoffMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kMaxReconnectBackoffMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto credentials =
      UsesTls(options)
          ? grpc::SslCredentials({options.ca_pem, options.private_key_pem, options.certificate_pem})
          : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(options.server, credentials, arguments);
}

std::string GetMethodPath(std::string_view method) {
  return Cat("/facespace.v1.FaceSpace/", method);
}

absl::Status ConvertGrpcStatus(const grpc::Status& status, const ClientOptions& options) {
  if (status.ok()) return absl::OkStatus();
  absl::Status error =
      ParseErrorDetails(status.error_code(), status.error_message(), status.error_details());
  if (GetErrorReason(error) != v1::ERROR_REASON_UNSPECIFIED) return error;
  if (absl::IsDeadlineExceeded(error)) {
    return Error(v1::DEADLINE_PASSED, options.server, " did not answer within the deadline");
  }
  if (absl::IsUnavailable(error)) {
    return Error(v1::SERVER_UNAVAILABLE, "cannot reach a server at ", options.server,
                 UsesTls(options) ? " with TLS" : " without TLS", ": ", status.error_message());
  }
  return error;
}

}  // namespace facespace
