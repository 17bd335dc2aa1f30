// Compares the active model with another on the stored faces.

#ifndef FACESPACE_SERVER_APP_MODEL_ESTIMATE_H_
#define FACESPACE_SERVER_APP_MODEL_ESTIMATE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/model/model.h"
#include "facespace/v1/admin.pb.h"
#include "server/app/context.h"

namespace facespace {

// Runs the test that EstimateModelResponse describes. `proposed` must pass CheckPortable. Projects
// at most 1,000 crops, whatever the size of the store.
absl::StatusOr<v1::EstimateModelResponse> CompareWithActiveModel(
    const Context& context, const std::shared_ptr<const Model>& proposed);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_MODEL_ESTIMATE_H_
