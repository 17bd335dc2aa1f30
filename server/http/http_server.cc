#include "server/http/http_server.h"

#include <gnutls/abstract.h>
#include <netdb.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "proto/errors.h"
#include "server/dispatch/exception_boundary.h"
#include "server/http/certificates.h"
#include "server/http/exchange.h"
#include "server/http/json_api.h"
#include "server/http/service_routes.h"

namespace facespace {
namespace {

constexpr char kTlsVersions[] = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

// Holds a request's headers and the read buffer.
constexpr size_t kConnectionMemoryBytes = 64 << 10;
constexpr size_t kMaxConnections = 8192;

// Leaves half of the file descriptors to the store and to gRPC.
size_t GetConnectionLimit(size_t available_memory_bytes) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  const size_t memory_bytes = available_memory_bytes / 100 * kHttpConnectionMemoryPercent;
  return std::min<size_t>(
      {descriptors.rlim_cur / 2, memory_bytes / kConnectionMemoryBytes, kMaxConnections});
}

struct ConnectionState {
  int socket = -1;
  Certificates::Credentials credentials{};
  std::string raw_target{};  // Of the request whose headers are arriving.
  std::optional<HttpExchange> exchange{};
  std::optional<HttpResponse> response{};  // libmicrohttpd sends its body without copying it.
};

// Null if setting up the connection failed.
ConnectionState* GetConnectionState(MHD_Connection* connection) {
  return static_cast<ConnectionState*>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
}

// Runs before libmicrohttpd unescapes `target` in place. Returns the initial request context.
void* SaveRawTarget(void* /*self*/, const char* target, MHD_Connection* connection) {
  ConnectionState* const state = GetConnectionState(connection);
  if (state == nullptr || target == nullptr) return nullptr;
  try {
    state->raw_target = target;
  } catch (const std::bad_alloc&) {
    shutdown(state->socket, SHUT_RDWR);
  }
  return nullptr;
}

// libmicrohttpd requires a certificate callback, although each session is given its credentials.
int RejectCertificateRequest(gnutls_session_t /*session*/, const gnutls_cert_retr_st* /*request*/,
                             gnutls_pcert_st** /*chain*/, unsigned* /*length*/,
                             gnutls_ocsp_data_st** /*ocsp*/, unsigned* /*ocsp_length*/,
                             gnutls_privkey_t* /*key*/, unsigned* /*flags*/) {
  return -1;
}

}  // namespace

class HttpServer::Listener {
 public:
  Listener(Dispatcher& dispatcher, HttpOptions options)
      : options_(std::move(options)),
        connection_limit_(GetConnectionLimit(dispatcher.available_memory_bytes())),
        certificates_(options_.tls),
        monitor_(options_.timeout, connection_limit_),
        environment_{dispatcher, monitor_, options_.timeout} {
    AddJsonApiRoutes(routes_);
    AddMonitoringRoutes(dispatcher, routes_);
    AddStaticFileRoutes(options_.files, routes_);
    if (options_.add_routes != nullptr) options_.add_routes(routes_);
  }

  ~Listener() {
    if (daemon_ == nullptr) return;
    environment_.dispatcher.WaitForOpenCalls();
    while (environment_.running_count > 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    MHD_stop_daemon(daemon_);
  }

  // Returns the port.
  absl::StatusOr<int> Listen();

 private:
  static void OnConnection(void* self, MHD_Connection* connection, void** context,
                           MHD_ConnectionNotificationCode event);
  static MHD_Result OnRequest(void* self, MHD_Connection* connection, const char* path,
                              const char* verb, const char* version, const char* body,
                              size_t* body_size, void** request_context);
  static void OnRequestEnd(void* self, MHD_Connection* connection, void** request_context,
                           MHD_RequestTerminationCode reason);

  // Returns whether `state.response` should be sent now.
  bool OnHeaders(ConnectionState& state, MHD_Connection* connection, const char* verb,
                 const char* path);

  const HttpOptions options_;
  const size_t connection_limit_;
  RouteTable routes_;
  Certificates certificates_;
  ConnectionMonitor monitor_;
  ExchangeEnvironment environment_;
  MHD_Daemon* daemon_ = nullptr;
};

absl::StatusOr<int> HttpServer::Listener::Listen() {
  const Endpoint& endpoint = options_.endpoint;
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST;
  addrinfo* addresses = nullptr;
  if (getaddrinfo(endpoint.host.c_str(), Cat(endpoint.port).c_str(), &hints, &addresses) != 0) {
    return Error(v1::INVALID_REQUEST, "cannot listen on ", endpoint.Address());
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> address(addresses, freeaddrinfo);

  unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME;
  if (address->ai_family == AF_INET6) flags |= MHD_USE_DUAL_STACK;
  std::vector<MHD_OptionItem> settings = {
      {MHD_OPTION_SOCK_ADDR, 0, address->ai_addr},
      {MHD_OPTION_THREAD_POOL_SIZE, options_.thread_count, nullptr},
      {MHD_OPTION_CONNECTION_LIMIT, static_cast<intptr_t>(connection_limit_), nullptr},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, kConnectionMemoryBytes, nullptr},
      {MHD_OPTION_NOTIFY_CONNECTION, reinterpret_cast<intptr_t>(&OnConnection), this},
      {MHD_OPTION_URI_LOG_CALLBACK, reinterpret_cast<intptr_t>(&SaveRawTarget), nullptr},
      {MHD_OPTION_NOTIFY_COMPLETED, reinterpret_cast<intptr_t>(&OnRequestEnd), this}};
  if (options_.tls.enabled()) {
    FS_RETURN_IF_ERROR(certificates_.Refresh());
    flags |= MHD_USE_TLS;
    settings.push_back({MHD_OPTION_HTTPS_PRIORITIES, 0, const_cast<char*>(kTlsVersions)});
    settings.push_back(
        {MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, reinterpret_cast<void*>(&RejectCertificateRequest)});
  }
  settings.push_back({MHD_OPTION_END, 0, nullptr});
  daemon_ = MHD_start_daemon(flags, endpoint.port, nullptr, nullptr, OnRequest, this,
                             MHD_OPTION_ARRAY, settings.data(), MHD_OPTION_END);
  if (daemon_ == nullptr) {
    return Error(v1::IN_USE, "cannot listen on ", endpoint.Address(),
                 "; choose another address with --http-listen");
  }
  return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void HttpServer::Listener::OnConnection(void* self, MHD_Connection* connection, void** context,
                                        MHD_ConnectionNotificationCode event) {
  Listener& listener = *static_cast<Listener*>(self);
  if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
    const std::unique_ptr<ConnectionState> state(static_cast<ConnectionState*>(*context));
    if (state) listener.monitor_.Remove(state->socket);
    return;
  }
  const int socket =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
  try {
    auto state = std::make_unique<ConnectionState>(socket);
    if (listener.options_.tls.enabled()) {
      state->credentials = listener.certificates_.ConfigureSession(static_cast<gnutls_session_t>(
          MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session));
    }
    listener.monitor_.Add(socket);
    *context = state.release();
  } catch (const std::bad_alloc&) {
    shutdown(socket, SHUT_RDWR);
  }
}

bool HttpServer::Listener::OnHeaders(ConnectionState& state, MHD_Connection* connection,
                                     const char* verb, const char* path) {
  monitor_.RestartTimeout(state.socket);
  std::string raw_target = std::exchange(state.raw_target, {});
  std::variant<CallMatch, HttpResponse> match = routes_.Match(verb, path);
  if (HttpResponse* const response = std::get_if<HttpResponse>(&match)) {
    state.response = std::move(*response);
    return false;  // A response that precedes the end of its request closes the connection.
  }
  state.exchange.emplace(environment_, std::get<CallMatch>(std::move(match)), connection,
                         state.socket, std::move(raw_target));
  state.response = state.exchange->OnHeaders();
  return state.response.has_value();
}

// libmicrohttpd calls this after the headers, for each part of the body, after the body, and again
// when the connection resumes.
MHD_Result HttpServer::Listener::OnRequest(void* self, MHD_Connection* connection, const char* path,
                                           const char* verb, const char* /*version*/,
                                           const char* body, size_t* body_size,
                                           void** request_context) {
  Listener& listener = *static_cast<Listener*>(self);
  ConnectionState* const state = GetConnectionState(connection);
  if (state == nullptr) return MHD_NO;
  if (std::exchange(*request_context, state) == nullptr) {
    const absl::StatusOr<bool> responds_now = CatchExceptions([&]() -> absl::StatusOr<bool> {
      return listener.OnHeaders(*state, connection, verb, path);
    });
    if (!responds_now.ok()) return MHD_NO;
    if (!*responds_now) return MHD_YES;
  } else if (const size_t size = std::exchange(*body_size, 0); size > 0) {
    if (state->exchange) state->exchange->OnBodyPart({body, size});
    return MHD_YES;
  } else if (state->exchange) {
    state->response = state->exchange->OnBodyEnd();
  }
  if (!state->response) return MHD_YES;
  listener.monitor_.RestartTimeout(state->socket);
  return QueueResponse(connection, *state->response);
}

void HttpServer::Listener::OnRequestEnd(void* self, MHD_Connection* connection,
                                        void** /*request_context*/,
                                        MHD_RequestTerminationCode /*reason*/) {
  ConnectionState* const state = GetConnectionState(connection);
  if (state == nullptr) return;
  static_cast<Listener*>(self)->monitor_.EndCall(state->socket);
  state->response.reset();
  state->exchange.reset();
}

HttpServer::HttpServer() = default;
HttpServer::~HttpServer() = default;

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(Dispatcher& dispatcher,
                                                              HttpOptions options) {
  auto server = std::make_unique<HttpServer>();
  server->listener_ = std::make_unique<Listener>(dispatcher, std::move(options));
  FS_ASSIGN_OR_RETURN(server->port_, server->listener_->Listen());
  return server;
}

}  // namespace facespace
