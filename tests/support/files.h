// Paths of public data sets and built programs, and temporary directories.

#ifndef FACESPACE_TESTS_SUPPORT_FILES_H_
#define FACESPACE_TESTS_SUPPORT_FILES_H_

#include <filesystem>
#include <string_view>

#include "gtest/gtest.h"

namespace facespace {

// Returns $FACESPACE_TEST_DATA/`name`.
std::filesystem::path GetDataPath(std::string_view name);

// Returns the path of a program of this build, such as "facespace-server".
std::filesystem::path GetProgramPath(std::string_view name);

// A temporary directory, removed recursively on destruction.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Skips the test if the data set is absent. `./run test` parses this message.
#define REQUIRE_DATA(name)                                    \
  if (!std::filesystem::exists(facespace::GetDataPath(name))) \
  GTEST_SKIP() << "missing data set: " << (name)

}  // namespace facespace

#endif  // FACESPACE_TESTS_SUPPORT_FILES_H_
