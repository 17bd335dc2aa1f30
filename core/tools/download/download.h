// Downloads a file of known size over HTTP or HTTPS.

#ifndef FACESPACE_CORE_TOOLS_DOWNLOAD_DOWNLOAD_H_
#define FACESPACE_CORE_TOOLS_DOWNLOAD_DOWNLOAD_H_

#include <chrono>
#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/progress.h"

namespace facespace {

// Follows redirects and the usual proxy variables. An interrupted transfer is resumed a few times.
// Fails with FILE_NOT_FOUND for HTTP status 404, MODEL_INVALID if the file exceeds `expected_size`,
// and otherwise SERVER_UNAVAILABLE, also if it transfers under 1 KiB/s for `stall_timeout`.
absl::StatusOr<std::string> Download(const std::string& url, size_t expected_size,
                                     std::chrono::seconds stall_timeout, const Progress& progress);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_DOWNLOAD_DOWNLOAD_H_
