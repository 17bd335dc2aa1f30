// gRPC's reflection service. The library's own would answer without a key, and would not list a
// service that is served generically.

#ifndef FACESPACE_SERVER_RPC_REFLECTION_H_
#define FACESPACE_SERVER_RPC_REFLECTION_H_

#include <string_view>

#include "server/dispatch/method_spec.h"

namespace facespace {

// Returns the reflection method if `path` names version v1 or v1alpha of it, or else null.
const MethodSpec* FindReflectionMethod(std::string_view path);

}  // namespace facespace

#endif  // FACESPACE_SERVER_RPC_REFLECTION_H_
