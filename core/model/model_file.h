// Serialisation and validation of model files. docs/model-file.md specifies the format.

#ifndef FACESPACE_CORE_MODEL_MODEL_FILE_H_
#define FACESPACE_CORE_MODEL_MODEL_FILE_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/locate/crop.h"
#include "facespace/v1/model.pb.h"

namespace facespace {

using Spec = v1::ModelSpec;

// Serialises `spec` in the current format, with the test pattern's weights and a checksum. Fails
// with MODEL_INVALID, or LIMIT_EXCEEDED if the file would exceed kMaxModelBytes.
absl::StatusOr<std::string> WriteModelFile(Spec spec);

// Serialises `spec` as it is, with a checksum.
std::string SerializeModelFile(const Spec& spec);

// Verifies the format, the checksum and CheckSpec, and migrates an earlier format. Fails with
// MODEL_INVALID or FORMAT_TOO_NEW.
absl::StatusOr<Spec> ReadModelFile(std::string_view bytes);

// Fails with MODEL_INVALID unless sizes agree, indices are in range and numbers are finite.
absl::Status CheckSpec(const Spec& spec);

inline bool HasNetwork(const Spec::Channel& channel) {
  return channel.map().description().has_network();
}

// Whether `spec` compares single faces by cosine, as a cohort requires.
bool SupportsCohort(const Spec& spec);

// Whether, in addition, its weights have unit length, so that the length can encode a penalty.
bool SupportsQualityModel(const Spec& spec);

// Returns a synthetic crop. It has landmarks, so no model runs the detector on it.
Crop MakeTestPattern();

// Views a repeated field or a dense matrix, which std::span does not accept as contiguous ranges.
template <typename Floats>
std::span<const float> AsSpan(const Floats& floats) {
  return {floats.data(), static_cast<size_t>(floats.size())};
}

enum class Precision { kFloat, kByte };

Spec::Matrix PackMatrix(std::span<const float> values, int rows, Precision precision);
std::vector<float> UnpackMatrix(const Spec::Matrix& matrix);

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_MODEL_FILE_H_
