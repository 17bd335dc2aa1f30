// Stores the groups that `facespace cluster` found.

#ifndef FACESPACE_CLIENT_CLI_CLUSTER_STORE_H_
#define FACESPACE_CLIENT_CLI_CLUSTER_STORE_H_

#include <string>
#include <vector>

#include "client/cli/session.h"

namespace facespace {

struct Clustering {
  // The file of `face`, or for a stored one its source or its id.
  std::string GetLabel(const v1::ClusteredFace& face) const;

  std::vector<std::string> images;  // By item.
  v1::ClusterResponse response;
};

// Finds the mistakes in --name that show before `images` are clustered, which can take hours.
absl::Status CheckGroupNames(const Arguments& args, const std::vector<std::string>& images);

// Carries out --name and --enroll, and sets each stored group's `subject` or `learned_as`. Fails
// before any write if a --name does not select exactly one group.
absl::Status StoreGroups(Session& session, Clustering& clustering);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_CLUSTER_STORE_H_
