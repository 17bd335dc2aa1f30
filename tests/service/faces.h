// Synthetic faces, models trained on them, and requests that carry them.

#ifndef FACESPACE_TESTS_SERVICE_FACES_H_
#define FACESPACE_TESTS_SERVICE_FACES_H_

#include <string>

#include "core/train/methods/options.h"
#include "facespace/v1/recognition.pb.h"

namespace facespace {

inline constexpr Size kTestFaceSize{46, 56};

// Returns an aligned PNG file. `sample` seeds the pose, lighting and noise.
std::string RenderFacePng(int person, int sample);

// The file of a model trained on the rendered people from 100 up.
std::string TrainSyntheticModel(const TrainOptions& options);

// As TrainSyntheticModel with the default options. The result is cached.
const std::string& GetTestModel();

v1::EnrollRequest MakeEnrollRequest(const std::string& subject, const std::string& image,
                                    const std::string& gallery = "");

v1::IdentifyRequest MakeIdentifyRequest(const std::string& image, int top_k = 0,
                                        const std::string& gallery = "");

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVICE_FACES_H_
