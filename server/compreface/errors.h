// CompreFace's numeric error codes and its error body.

#ifndef FACESPACE_SERVER_COMPREFACE_ERRORS_H_
#define FACESPACE_SERVER_COMPREFACE_ERRORS_H_

#include <string_view>

#include "absl/status/status.h"
#include "server/http/response.h"

namespace facespace::compreface {

enum class CompreFaceCode {
  kUndefined = 0,
  kEmptyField = 5,
  kKeyRejected = 10,
  kMissingKey = 20,
  kUnreadableFile = 21,
  kInvalidValue = 26,
  kNoFace = 28,
  kSeveralFaces = 31,
  kMissingParameter = 33,
  kMissingPart = 34,
  kServerFault = 41,
  kSubjectNotFound = 42,
  kSubjectExists = 43,
  kImageNotFound = 44,
};

// Returns an INVALID_REQUEST error that EncodeError reports as `code`.
absl::Status MakeRequestError(CompreFaceCode code, std::string_view message);

// Maps the reason of `error` to a code and an HTTP status.
HttpResponse EncodeError(const absl::Status& error);

HttpResponse MakeUnknownRouteResponse();

}  // namespace facespace::compreface

#endif  // FACESPACE_SERVER_COMPREFACE_ERRORS_H_
