// The HTTP listener: the API as JSON, health checks, metrics and static files.

#ifndef FACESPACE_SERVER_HTTP_HTTP_SERVER_H_
#define FACESPACE_SERVER_HTTP_HTTP_SERVER_H_

#include <chrono>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/dispatch/dispatcher.h"
#include "server/dispatch/endpoint.h"
#include "server/http/static_file.h"

namespace facespace {

class RouteTable;

struct HttpOptions {
  Endpoint endpoint;
  TlsFiles tls;
  int thread_count = 1;
  // Applies separately to a request's headers, to its body, and to reading the response.
  std::chrono::seconds timeout;
  std::vector<StaticFile> files{};
  void (*add_routes)(RouteTable& routes) = nullptr;  // Adds those of another API.
};

class HttpServer {
 public:
  // Fails with IN_USE, or with INVALID_REQUEST for TLS files that cannot be used.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(Dispatcher& dispatcher,
                                                           HttpOptions options);

  HttpServer();
  // The dispatcher must have been stopped. Waits as Dispatcher::WaitForOpenCalls does, and for the
  // handlers that are running.
  ~HttpServer();

  int port() const { return port_; }

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
  int port_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_HTTP_SERVER_H_
