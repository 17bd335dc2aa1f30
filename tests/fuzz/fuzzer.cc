#include "tests/fuzz/fuzzer.h"

#include <cstdlib>
#include <fstream>
#include <iostream>

#include "proto/errors.h"
#include "tests/support/files.h"

namespace facespace {

void Require(bool condition, std::string_view invariant) {
  if (condition) return;
  std::cerr << "invariant violated: " << invariant << '\n';
  std::abort();
}

void RequireWellFormedStatus(const absl::Status& status) {
  if (status.ok()) return;
  Require(GetErrorReason(status) != v1::ERROR_REASON_UNSPECIFIED && !status.message().empty(),
          "an error has a reason and a message");
}

std::filesystem::path WriteScratchFile(std::string_view name, std::string_view bytes) {
  static const TempDir directory;
  std::filesystem::remove(directory / name);  // Truncation would block on disk I/O.
  std::ofstream(directory / name, std::ios::binary) << bytes;
  return directory / name;
}

}  // namespace facespace

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  constexpr std::string_view kFlag = "-seeds=";
  if (*argc != 2 || !std::string_view((*argv)[1]).starts_with(kFlag)) return 0;
  const std::filesystem::path directory = (*argv)[1] + kFlag.size();
  std::filesystem::create_directories(directory);
  for (int number = 0; const std::string& seed : facespace::MakeFuzzSeeds()) {
    std::ofstream(directory / facespace::Cat("seed-", ++number), std::ios::binary) << seed;
  }
  std::exit(0);
}
