#include <atomic>
#include <thread>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/parallel.h"
#include "core/base/unicode.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(File, ReplacesAFileWithoutLeavingTemporaries) {
  const TempDir directory;
  ValueOrThrow(WriteFileAtomically(directory / "a", "old"));
  ValueOrThrow(WriteFileAtomically(directory / "a", "newer"));
  EXPECT_EQ(ValueOrThrow(ReadFile(directory / "a", 5)), "newer");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), 1);
}

TEST(File, NamesTheCauseOfAFailure) {
  const TempDir directory;
  ValueOrThrow(WriteFileAtomically(directory / "a", "123456"));
  EXPECT_TRUE(FailsWith(ReadFile(directory / "a", 5), v1::LIMIT_EXCEEDED));
  EXPECT_TRUE(FailsWith(ReadFile("/dev/zero", 1000), v1::LIMIT_EXCEEDED));
  EXPECT_TRUE(FailsWith(ReadFile(directory / "absent", 5), v1::FILE_NOT_FOUND, "absent"));
  EXPECT_TRUE(FailsWith(ReadFile(directory.path(), 1 << 20), v1::STORAGE_FAILED, "directory"));
}

TEST(Hash, MatchesTheFipsTestVector) {
  EXPECT_EQ(EncodeHex(ComputeSha256("abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Unicode, ComposesFoldsAndEscapes) {
  EXPECT_EQ(ToNfc("Zoe\u0308"), "Zo\u00eb");
  EXPECT_EQ(ToNfc("\xff"), std::nullopt);
  EXPECT_EQ(FoldForSearch("ZO\u00cb"), "zoe");
  EXPECT_EQ(EscapeForTerminal("\u00eb\n\033[2J\xff"), "\u00eb\\x0a\\x1b[2J\\xff");
}

TEST(Parallel, VisitsEachIndexOnce) {
  std::vector<std::atomic<int>> visits(1000);
  ParallelFor(visits.size(), [&](size_t i) { ++visits[i]; }, 4);
  for (const auto& count : visits) EXPECT_EQ(count, 1);
}

TEST(Parallel, RethrowsOnTheCallingThread) {
  EXPECT_THROW(ParallelFor(100, [](size_t) { throw std::bad_alloc(); }, 4), std::bad_alloc);
}

TEST(CancellationToken, ReturnsTheStatusOfItsPollFunction) {
  EXPECT_TRUE(CancellationToken().Check().ok());
  absl::Status status;
  const CancellationToken token([&] { return status; });
  EXPECT_TRUE(token.Check().ok());
  status = absl::CancelledError("stop");
  EXPECT_EQ(token.Check(), status);
}

TEST(Errors, KeepTheirReasonThroughAnnotation) {
  const absl::Status status = Annotate(Error(v1::NO_FACE, "none in ", 3), "a.jpg");
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  EXPECT_TRUE(FailsWith(status, v1::NO_FACE, "a.jpg: none in 3"));
}

}  // namespace
}  // namespace facespace
