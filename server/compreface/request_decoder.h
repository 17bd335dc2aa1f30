// Reads a request in any of the forms that CompreFace's clients send.

#ifndef FACESPACE_SERVER_COMPREFACE_REQUEST_DECODER_H_
#define FACESPACE_SERVER_COMPREFACE_REQUEST_DECODER_H_

#include "absl/status/status.h"
#include "server/compreface/messages.pb.h"
#include "server/http/request.h"

namespace facespace::compreface {

// Ignores unknown parameters, parts and JSON fields. Fails with INVALID_REQUEST or LIMIT_EXCEEDED.
absl::Status DecodeRequest(HttpRequest http, Request& request);

}  // namespace facespace::compreface

#endif  // FACESPACE_SERVER_COMPREFACE_REQUEST_DECODER_H_
