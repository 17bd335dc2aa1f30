#include "tests/support/files.h"

#include <cstdlib>
#include <string>

namespace facespace {

std::filesystem::path GetDataPath(std::string_view name) {
  const char* root = std::getenv("FACESPACE_TEST_DATA");
  return std::filesystem::path(root != nullptr ? root : "FACESPACE_TEST_DATA-is-not-set") / name;
}

std::filesystem::path GetProgramPath(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin" / name;
}

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "facespace-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) std::abort();
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace facespace
