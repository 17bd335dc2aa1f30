// Detects stored faces that have been corrupted, before they are copied into an archive.

#ifndef FACESPACE_SERVER_STORE_INTEGRITY_H_
#define FACESPACE_SERVER_STORE_INTEGRITY_H_

#include <optional>
#include <string_view>

#include "facespace/v1/records.pb.h"

namespace facespace {

// Describes what is wrong with `face`, which was scanned with its crop and weights, if anything is.
// The crop is verified by the CRCs of its PNG chunks, which is far cheaper than decoding it.
std::optional<std::string_view> FindFaceCorruption(const v1::FaceRecord& face, int dimensions);

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_INTEGRITY_H_
