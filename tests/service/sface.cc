#include "tests/service/sface.h"

#include "core/base/file.h"
#include "core/model/sface_model.h"
#include "proto/limits.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {

std::string ReadSFaceNetwork() {
  return ValueOrThrow(ReadFile(GetDataPath("models") / kSFaceNetworkFile.name, kMaxModelBytes));
}

const std::string& GetSFaceModel() {
  static const std::string kModel = ValueOrThrow(AssembleSFaceModel(ReadSFaceNetwork()));
  return kModel;
}

}  // namespace facespace
