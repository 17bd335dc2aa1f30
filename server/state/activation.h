// Changes the active model while the old one keeps serving.

#ifndef FACESPACE_SERVER_STATE_ACTIVATION_H_
#define FACESPACE_SERVER_STATE_ACTIVATION_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "server/state/state.h"

namespace facespace {

// Fails with FACES_NOT_PORTABLE, naming the faces, unless every face can be re-projected with
// `model`.
absl::Status CheckPortable(const Snapshot& snapshot, const Model& model);

struct ActivationHooks {
  // Receives the number of faces projected so far. An error aborts the activation.
  std::function<absl::Status(size_t done)> progress;
  // Runs in the transaction that swaps the models.
  std::function<void(Transaction&)> on_swap;
};

// Projects every crop with `model`, catches up with concurrent writes, and swaps the models in one
// transaction. The old model stays active until that commits. Calls must not overlap. Fails with
// IN_USE while another replica is changing the model.
absl::Status ChangeModel(State& state, int64_t model_record_id,
                         const std::shared_ptr<const Model>& model, const ActivationHooks& hooks);

// Deletes the weights of all inactive models. Must not be called during this server's ChangeModel,
// and does nothing during another replica's.
absl::Status DeleteStaleWeights(State& state);

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_ACTIVATION_H_
