// The routes that belong to no API: health checks, metrics and static files.

#ifndef FACESPACE_SERVER_HTTP_SERVICE_ROUTES_H_
#define FACESPACE_SERVER_HTTP_SERVICE_ROUTES_H_

#include <span>

#include "server/dispatch/dispatcher.h"
#include "server/http/route_table.h"
#include "server/http/static_file.h"

namespace facespace {

// `dispatcher` must outlive `routes`.
void AddMonitoringRoutes(const Dispatcher& dispatcher, RouteTable& routes);

void AddStaticFileRoutes(std::span<const StaticFile> files, RouteTable& routes);

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_SERVICE_ROUTES_H_
