// The first step of a graceful shutdown.

#ifndef FACESPACE_SERVER_DRAIN_H_
#define FACESPACE_SERVER_DRAIN_H_

#include "absl/status/status.h"

namespace facespace {

// Makes this process's listeners on `port` drop new SYN packets, without affecting established
// connections. Closing a listener would reset the connections in its backlog, and a gateway cannot
// retry a call that it has begun to send.
absl::Status IgnoreNewConnections(int port);

}  // namespace facespace

#endif  // FACESPACE_SERVER_DRAIN_H_
