// Loads the store's rows into the server's in-memory state.

#ifndef FACESPACE_SERVER_STATE_LOAD_H_
#define FACESPACE_SERVER_STATE_LOAD_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/state/weight_index.h"
#include "server/store/connection.h"

namespace facespace {

// The in-memory state at one commit. `index` is the mutable side of the snapshot's gallery indexes.
struct StoreState {
  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<WeightIndex> index;
  LogPosition position;
};

// Loads everything through `store`'s open transaction. If `second` is not null, it must see the
// same commit, and another thread reads the weights from it. `parsed_model` is used if the
// store has no active model or has that one, and may otherwise be null.
absl::StatusOr<StoreState> LoadStoreState(Connection& store, Connection* second,
                                          std::shared_ptr<const Model> parsed_model);

// Advances `store_state` to the commit that `store`'s open transaction sees, in time proportional
// to the changes. A failure leaves it unchanged.
absl::Status ReplayChangeLog(Connection& store, StoreState& store_state);

// Adds a stored record to `snapshot`. Fails if it refers to a missing record.
absl::Status LoadRecord(const v1::Record& record, Snapshot& snapshot);

// Fails unless a stored face has finite weights of `model`'s dimension.
absl::Status CheckStoredWeights(const v1::FaceRecord& face, const Model& model);

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_LOAD_H_
