// k-means clustering.

#ifndef FACESPACE_CORE_SUBSPACE_CLUSTERS_H_
#define FACESPACE_CORE_SUBSPACE_CLUSTERS_H_

#include <vector>

#include "core/subspace/matrix.h"

namespace facespace {

// Returns each row's cluster index, contiguous from 0, from the lowest-inertia of several seeded
// runs. There are at most `count` clusters. Each has at least `min_size` rows unless it is the only
// one.
std::vector<int> FindClusters(const Matrix& samples, int count, int min_size);

}  // namespace facespace

#endif  // FACESPACE_CORE_SUBSPACE_CLUSTERS_H_
