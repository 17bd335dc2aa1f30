#include "server/http/service_routes.h"

#include "proto/errors.h"
#include "server/dispatch/method_table.h"
#include "server/http/json_api.h"

namespace facespace {
namespace {

absl::StatusOr<HttpResponse> EncodeMetrics(const Message& response, ByteReserver reserve_bytes) {
  const std::string& text = static_cast<const v1::GetMetricsResponse&>(response).text();
  FS_RETURN_IF_ERROR(reserve_bytes(text.size()));
  return HttpResponse{.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = text};
}

HttpResponse MakeHealthCheckResponse(bool is_healthy) {
  if (is_healthy) return {MHD_HTTP_OK, kTextType, std::string_view("ok\n")};
  return {MHD_HTTP_SERVICE_UNAVAILABLE, kTextType, std::string_view("not ready\n")};
}

}  // namespace

void AddMonitoringRoutes(const Dispatcher& dispatcher, RouteTable& routes) {
  routes.Add(MHD_HTTP_METHOD_GET, "/metrics",
             CallRoute{FindMethodSpec("GetMetrics"), DecodeJsonApiRequest, EncodeMetrics});
  routes.Add(MHD_HTTP_METHOD_GET, "/healthz", [] { return MakeHealthCheckResponse(true); });
  routes.Add(MHD_HTTP_METHOD_GET, "/readyz",
             [&dispatcher] { return MakeHealthCheckResponse(dispatcher.IsReady()); });
}

void AddStaticFileRoutes(std::span<const StaticFile> files, RouteTable& routes) {
  for (const StaticFile& file : files) {
    routes.Add(MHD_HTTP_METHOD_GET, file.path,
               [file] { return HttpResponse{.content_type = file.type, .body = file.contents}; });
  }
}

}  // namespace facespace
