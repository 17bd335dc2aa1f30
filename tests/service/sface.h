// The `sface` model, from the published file in the data set `models`.

#ifndef FACESPACE_TESTS_SERVICE_SFACE_H_
#define FACESPACE_TESTS_SERVICE_SFACE_H_

#include <string>

namespace facespace {

std::string ReadSFaceNetwork();

// Returns the model file, as `facespace-model pull` writes it. The result is cached.
const std::string& GetSFaceModel();

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVICE_SFACE_H_
