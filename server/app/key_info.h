// Describes a key to a caller.

#ifndef FACESPACE_SERVER_APP_KEY_INFO_H_
#define FACESPACE_SERVER_APP_KEY_INFO_H_

#include "facespace/v1/admin.pb.h"
#include "server/state/snapshot.h"

namespace facespace {

// Omits the galleries of `record` that `snapshot` no longer has.
v1::KeyInfo DescribeKey(const Snapshot& snapshot, const v1::KeyRecord& record);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_KEY_INFO_H_
