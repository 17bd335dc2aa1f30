#include "server/dispatch/exception_boundary.h"

#include <exception>
#include <new>
#include <typeinfo>

#include "proto/errors.h"

namespace facespace {

absl::Status ConvertCurrentException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return Error(v1::OVERLOADED, "the server is out of memory; try again later");
  } catch (const std::exception& exception) {
    return absl::InternalError(
        Cat("the call failed with an exception of type ", typeid(exception).name()));
  } catch (...) {
    return absl::InternalError("the call failed with an exception of unknown type");
  }
}

}  // namespace facespace
