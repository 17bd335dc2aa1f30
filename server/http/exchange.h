// One call over HTTP, from its headers to its response.

#ifndef FACESPACE_SERVER_HTTP_EXCHANGE_H_
#define FACESPACE_SERVER_HTTP_EXCHANGE_H_

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "server/dispatch/call.h"
#include "server/http/connection_monitor.h"
#include "server/http/route_table.h"

namespace facespace {

// Shared by the exchanges of one listener.
struct ExchangeEnvironment {
  Dispatcher& dispatcher;
  ConnectionMonitor& monitor;
  std::chrono::seconds default_start_timeout;
  // libmicrohttpd must not be stopped while these exchanges may have suspended their connections.
  std::atomic<int> running_count = 0;
};

// For the connection's thread.
class HttpExchange {
 public:
  HttpExchange(ExchangeEnvironment& environment, CallMatch match, MHD_Connection* connection,
               int socket, std::string raw_target);
  // Records the call as abandoned if it has no response yet.
  ~HttpExchange();

  // Admits the call. Returns a refusal if that should be sent without waiting for the body.
  std::optional<HttpResponse> OnHeaders();

  void OnBodyPart(std::string_view part);

  // Starts the call. If there is no response yet, suspends the connection, and must be called again
  // when it resumes.
  std::optional<HttpResponse> OnBodyEnd();

 private:
  absl::Status AppendToBody(std::string_view part);
  void StartCall();
  void Finish(absl::Status status);

  ExchangeEnvironment& environment_;
  const CallRoute& route_;
  MHD_Connection* const connection_;
  const int socket_;
  Call call_;
  absl::Status refusal_;  // Once set, the rest of the body is discarded.
  HttpRequest request_;
  size_t max_body_bytes_ = 0;
  bool is_running_ = false;

  std::mutex mutex_;  // Guards the members below, which the thread that finishes the call writes.
  bool is_suspended_ = false;
  bool is_finished_ = false;
  HttpResponse response_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_EXCHANGE_H_
