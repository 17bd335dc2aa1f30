#include "server/http/exchange.h"

#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "server/dispatch/exception_boundary.h"

namespace facespace {
namespace {

// The largest message in base64.
constexpr size_t kMaxBodyBytes = kMaxMessageBytes / 3 * 4;

std::string_view GetHeader(MHD_Connection* connection, const char* name) {
  const char* const value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value != nullptr ? value : "";
}

std::string GetClientAddress(MHD_Connection* connection) {
  const sockaddr* const address =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
  const socklen_t size =
      address->sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  char host[NI_MAXHOST] = "";
  getnameinfo(address, size, host, sizeof(host), nullptr, 0, NI_NUMERICHOST);
  // A dual-stack socket reports an IPv4 peer as an IPv6 address.
  return std::string(absl::StripPrefix(host, "::ffff:"));
}

CallOptions ReadHttpCallOptions(MHD_Connection* connection, const CallRoute& route,
                                std::chrono::seconds default_start_timeout) {
  const auto get_header = [connection](const char* name) { return GetHeader(connection, name); };
  const auto now = std::chrono::steady_clock::now();
  CallOptions options{.api_key = std::string(route.read_api_key(get_header)),
                      .request_id = std::string(get_header("X-Request-Id")),
                      .start_deadline = now + default_start_timeout};
  options.get_client_address = [connection] { return GetClientAddress(connection); };
  if (uint32_t timeout_ms = 0; absl::SimpleAtoi(ToAbsl(get_header("X-Timeout-Ms")), &timeout_ms)) {
    options.start_deadline = now + std::chrono::milliseconds(timeout_ms);
    if (route.method->count_items != nullptr) options.deadline = options.start_deadline;
  }
  return options;
}

absl::Status CheckBodySize(size_t bytes) {
  if (bytes <= kMaxBodyBytes) return absl::OkStatus();
  return Error(v1::LIMIT_EXCEEDED, "the request is larger than ", kMaxBodyBytes >> 20, " MiB");
}

std::vector<FormField> ReadQueryParameters(MHD_Connection* connection) {
  std::vector<FormField> parameters;
  const auto append = [](void* list, MHD_ValueKind, const char* name, size_t name_size,
                         const char* value, size_t value_size) {
    static_cast<std::vector<FormField>*>(list)->push_back(
        {{name, name_size}, value != nullptr ? std::string(value, value_size) : ""});
    return MHD_YES;
  };
  MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, append, &parameters);
  return parameters;
}

}  // namespace

HttpExchange::HttpExchange(ExchangeEnvironment& environment, CallMatch match,
                           MHD_Connection* connection, int socket, std::string raw_target)
    : environment_(environment),
      route_(*match.route),
      connection_(connection),
      socket_(socket),
      call_(environment.dispatcher, *route_.method,
            ReadHttpCallOptions(connection, route_, environment.default_start_timeout)),
      request_{.content_type = std::string(GetHeader(connection, MHD_HTTP_HEADER_CONTENT_TYPE)),
               .path_parameters = std::move(match.path_parameters),
               .query_parameters = ReadQueryParameters(connection),
               .raw_target = std::move(raw_target)} {}

HttpExchange::~HttpExchange() {
  const std::lock_guard lock(mutex_);  // Finish may still hold it.
  if (!is_finished_) call_.End(Error(v1::DEADLINE_PASSED, "the request did not arrive completely"));
  if (is_running_) --environment_.running_count;
}

std::optional<HttpResponse> HttpExchange::OnHeaders() {
  const absl::string_view length = ToAbsl(GetHeader(connection_, MHD_HTTP_HEADER_CONTENT_LENGTH));
  if (!absl::SimpleAtoi(length, &max_body_bytes_)) max_body_bytes_ = kMaxBodyBytes;
  const absl::Status size_status = CheckBodySize(max_body_bytes_);
  refusal_ = call_.Admit();
  if (refusal_.ok()) refusal_ = environment_.monitor.BeginCall(socket_, call_.key_id());
  refusal_.Update(size_status);
  const std::string_view encoding = GetHeader(connection_, MHD_HTTP_HEADER_CONTENT_ENCODING);
  if (!encoding.empty() && !absl::EqualsIgnoreCase(ToAbsl(encoding), "identity")) {
    refusal_.Update(Error(v1::INVALID_REQUEST, "compressed requests are not accepted"));
  }
  // Most clients do not read while they send, and would see an early refusal as a reset.
  if (refusal_.ok() ||
      (size_status.ok() && GetHeader(connection_, MHD_HTTP_HEADER_EXPECT).empty())) {
    return std::nullopt;
  }
  Finish(refusal_);
  return std::move(response_);
}

void HttpExchange::OnBodyPart(std::string_view part) {
  if (!refusal_.ok()) return;
  refusal_ = CatchExceptions([&] { return AppendToBody(part); });
  if (refusal_.ok()) return;
  std::string().swap(request_.body);
  call_.ReleaseRequestBytes();
}

// The buffer grows with what has arrived, so a declared length alone reserves nothing.
absl::Status HttpExchange::AppendToBody(std::string_view part) {
  std::string& body = request_.body;
  const size_t size = body.size() + part.size();
  FS_RETURN_IF_ERROR(CheckBodySize(size));
  if (size > body.capacity()) {
    const size_t capacity = std::max(size, std::min(4 * size, max_body_bytes_));
    FS_RETURN_IF_ERROR(call_.ReserveRequestBytes(capacity - body.capacity()));
    std::string grown;  // Reserving on `body` itself would round up to twice its capacity.
    grown.reserve(capacity);
    body.swap(grown.append(body));
  }
  body += part;
  return absl::OkStatus();
}

std::optional<HttpResponse> HttpExchange::OnBodyEnd() {
  if (!is_running_) StartCall();
  const std::lock_guard lock(mutex_);
  if (!is_finished_) {
    // The server's own work does not count against the peer's timeout.
    environment_.monitor.PauseTimeout(socket_, [this] {
      call_.Cancel(Error(v1::DEADLINE_PASSED, "the caller closed the connection"));
    });
    is_suspended_ = true;
    MHD_suspend_connection(connection_);
    return std::nullopt;
  }
  is_running_ = false;
  --environment_.running_count;
  return std::move(response_);
}

void HttpExchange::StartCall() {
  is_running_ = true;
  ++environment_.running_count;
  if (!refusal_.ok()) return Finish(refusal_);
  call_.Handle(
      request_.body.size(),
      [this](Message& request) { return route_.decode_request(std::move(request_), request); },
      [this](const absl::Status& status) { Finish(status); });
}

void HttpExchange::Finish(absl::Status status) {
  HttpResponse response;
  if (status.ok()) {
    status = CatchExceptions([&] {
      const auto reserve_bytes = [this](size_t bytes) { return call_.ReserveEncodedBytes(bytes); };
      FS_ASSIGN_OR_RETURN(response, route_.encode_response(*call_.response(), reserve_bytes));
      return absl::OkStatus();
    });
  }
  if (!status.ok()) {
    call_.ReleaseResponse();
    response = route_.encode_error(status);
  }
  call_.End(status);
  const std::lock_guard lock(mutex_);
  response_ = std::move(response);
  is_finished_ = true;
  if (is_suspended_) MHD_resume_connection(connection_);
}

}  // namespace facespace
