// Converts exceptions to errors, so that one fails only the call that threw it.

#ifndef FACESPACE_SERVER_DISPATCH_EXCEPTION_BOUNDARY_H_
#define FACESPACE_SERVER_DISPATCH_EXCEPTION_BOUNDARY_H_

#include <type_traits>

#include "absl/status/status.h"

namespace facespace {

// Must be called in a catch block. std::bad_alloc becomes OVERLOADED. Anything else becomes an
// internal error that names only the exception's type, since its text may quote a request.
absl::Status ConvertCurrentException();

// `function` returns absl::Status or absl::StatusOr.
template <typename Function>
std::invoke_result_t<const Function&> CatchExceptions(const Function& function) {
  try {
    return function();
  } catch (...) {
    return ConvertCurrentException();
  }
}

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_EXCEPTION_BOUNDARY_H_
