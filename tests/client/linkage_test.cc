#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace facespace {
namespace {

// Loading these libraries would dominate the start-up time of a short command.
TEST(Linkage, TheCommandLoadsNoBlasOpenCvOrCurl) {
  const std::string libraries = RunProgram({"/usr/bin/ldd", GetProgramPath("facespace")}).out;
  EXPECT_THAT(libraries, testing::HasSubstr("libgrpc"));
  EXPECT_THAT(libraries, testing::Not(testing::ContainsRegex("blas|lapack|opencv|avcodec|curl")));
}

}  // namespace
}  // namespace facespace
