// Nearest-subject search under Reduction::kNearestFace.

#ifndef FACESPACE_CORE_SEARCH_SCAN_H_
#define FACESPACE_CORE_SEARCH_SCAN_H_

#include <span>
#include <vector>

#include "core/search/hit.h"
#include "core/search/row_store.h"

namespace facespace {

// Scans `parts` of `store` once for all `queries`, on the calling thread.
std::vector<std::vector<Hit>> ScanParts(const RowStore& store,
                                        std::span<const RowStore::Part> parts,
                                        std::span<const Query> queries);

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_SCAN_H_
