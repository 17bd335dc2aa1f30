// The interface that each fuzz target implements, and shared helpers.

#ifndef FACESPACE_TESTS_FUZZ_FUZZER_H_
#define FACESPACE_TESTS_FUZZ_FUZZER_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

// With -seeds=DIRECTORY, writes the seed corpus there and exits.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv);

namespace facespace {

// Returns small valid inputs. Each target defines this and LLVMFuzzerTestOneInput.
std::vector<std::string> MakeFuzzSeeds();

// Aborts with `invariant` as the message if `condition` is false.
void Require(bool condition, std::string_view invariant);

// Aborts if `status` is an error without an ErrorReason or a message.
void RequireWellFormedStatus(const absl::Status& status);

// Writes `bytes` to `name` in a temporary directory that is removed at exit.
std::filesystem::path WriteScratchFile(std::string_view name, std::string_view bytes);

inline std::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_FUZZ_FUZZER_H_
