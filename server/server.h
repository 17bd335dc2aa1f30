// The whole service: the store, the dispatcher and the listeners.

#ifndef FACESPACE_SERVER_SERVER_H_
#define FACESPACE_SERVER_SERVER_H_

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/local_server.h"
#include "server/dispatch/endpoint.h"
#include "server/resource_limits.h"

namespace facespace {

struct ServerOptions {
  std::filesystem::path model{};  // A path or a model's name. Empty for the store's own model.
  std::filesystem::path data = GetDefaultDataDirectory();
  std::string database{};  // The URL of a PostgreSQL database, to hold the store instead.
  std::string mqtt{};      // The URL of a broker to publish events to.
  std::string listen = "127.0.0.1:50051";
  std::string http_listen = "127.0.0.1:8080";  // Or "off".
  int http_timeout_seconds = 60;
  int idle_timeout_seconds = 300;
  int min_face_px = 0;  // As in ImageInput.
  TlsFiles tls{};
  bool allow_plaintext = false;
  std::string admin_key{};  // Empty for the key file in `data`, which is created if absent.
  int thread_count = GetDefaultThreadCount();
};

class Server {
 public:
  // Returns once the galleries are in memory and calls are answered.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  Server();
  // Stops as Dispatcher::Stop describes, and closes the store.
  ~Server();

  // Stops being ready and accepting connections, and serves the open ones for `duration`.
  void Drain(std::chrono::seconds duration);

  const Endpoint& rpc_endpoint() const { return rpc_endpoint_; }
  const std::string& http_url() const { return http_url_; }  // Empty if HTTP is off.
  // These three are as of the start.
  const std::string& model_id() const { return model_id_; }
  const std::string& model_title() const { return model_title_; }
  size_t face_count() const { return face_count_; }
  size_t available_memory_bytes() const { return available_memory_bytes_; }

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
  Endpoint rpc_endpoint_;
  std::string http_url_;
  std::string model_id_;
  std::string model_title_;
  size_t face_count_ = 0;
  size_t available_memory_bytes_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_SERVER_H_
