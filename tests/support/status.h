// Assertions on absl::Status and absl::StatusOr.

#ifndef FACESPACE_TESTS_SUPPORT_STATUS_H_
#define FACESPACE_TESTS_SUPPORT_STATUS_H_

#include <stdexcept>
#include <string>
#include <utility>

#include "gmock/gmock.h"
#include "proto/errors.h"

namespace facespace {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Throws unless `status` is OK, which fails the test from any call depth.
inline void ValueOrThrow(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  ValueOrThrow(result.status());
  return *std::move(result);
}

// EXPECT_TRUE(FailsWith(result, v1::IMAGE_EMPTY, "empty")).
template <typename Result>
testing::AssertionResult FailsWith(const Result& result, v1::ErrorReason reason,
                                   std::string_view expected_substring = "") {
  const absl::Status status = StatusOf(result);
  if (GetErrorReason(status) == reason && FromAbsl(status.message()).contains(expected_substring)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the status is " << status;
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_SUPPORT_STATUS_H_
