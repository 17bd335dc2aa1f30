#include "core/model/sface_model.h"

#include <utility>

#include "core/base/hash.h"
#include "core/model/inherit_calibration.h"
#include "core/stock/stock_model.h"
#include "proto/errors.h"

namespace facespace {

absl::StatusOr<std::string> AssembleSFaceModel(std::string onnx) {
  if (const std::string digest = EncodeHex(ComputeSha256(onnx));
      digest != kSFaceNetworkFile.sha256) {
    return Error(v1::MODEL_INVALID, "it is not the published file: it has ", onnx.size(),
                 " bytes and the SHA-256 ", digest, ", instead of ", kSFaceNetworkFile.size,
                 " and ", kSFaceNetworkFile.sha256);
  }
  Spec spec = ReadStockFaceTest();
  const std::string_view calibration = GetSFaceCalibrationBytes();
  if (!spec.MergeFromString(std::string(calibration)) || spec.channels_size() != 1) {
    return Error(v1::MODEL_INVALID, "this build's calibration of sface is damaged");
  }
  spec.mutable_channels(0)->mutable_map()->mutable_description()->mutable_network()->set_onnx(
      std::move(onnx));
  return SerializeModelFile(spec);
}

}  // namespace facespace
