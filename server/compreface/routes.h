// CompreFace's REST API, as an adapter over the handlers, keys and limits of the service.

#ifndef FACESPACE_SERVER_COMPREFACE_ROUTES_H_
#define FACESPACE_SERVER_COMPREFACE_ROUTES_H_

#include "server/http/route_table.h"

namespace facespace {

// Adds every path under /api/v1.
void AddCompreFaceRoutes(RouteTable& routes);

}  // namespace facespace

#endif  // FACESPACE_SERVER_COMPREFACE_ROUTES_H_
