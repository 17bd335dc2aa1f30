#include "core/train/trainer.h"

#include <gmock/gmock.h>

#include <atomic>
#include <fstream>

#include "core/base/file.h"
#include "proto/limits.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(TrainFromPath, EqualsTheTrainCommandAndReportsSkippedFiles) {
  const TempDir directory;
  ASSERT_EQ(RunProgram({"facespace-model", "render", directory / "faces", "--people", "6",
                        "--images", "3", "--size", "30x36"})
                .exit_code,
            0);
  std::ofstream(directory / "faces/person-01/broken.png") << "not an image";
  ASSERT_EQ(RunProgram({"facespace-model", "train", directory / "faces", "--method", "eigenfaces",
                        "--components", "5", "--out", directory / "model"})
                .exit_code,
            0);

  std::atomic<int> progress_count = 0;
  const TrainingResult result = ValueOrThrow(
      TrainFromPath(directory / "faces", {.method = Method::kEigenfaces, .components = 5},
                    [&](std::string_view, size_t, size_t) { ++progress_count; }));
  EXPECT_TRUE(result.model_bytes == ValueOrThrow(ReadFile(directory / "model", kMaxModelBytes)));
  EXPECT_EQ(result.summary.image_count, 18);
  EXPECT_EQ(result.summary.person_count, 6);
  EXPECT_EQ(result.summary.dimensions, 5);
  EXPECT_THAT(result.summary.skipped_files,
              testing::ElementsAre(testing::HasSubstr("broken.png: ")));
  EXPECT_GT(progress_count, 0);
}

TEST(TrainFromPath, RejectsInvalidOptionsAndMissingData) {
  const TempDir directory;
  EXPECT_TRUE(FailsWith(TrainFromPath(directory / "absent", {.components = 0}), v1::INVALID_REQUEST,
                        "--components"));
  EXPECT_TRUE(FailsWith(TrainFromPath(directory / "absent"), v1::FILE_NOT_FOUND));
  EXPECT_TRUE(FailsWith(TrainFromPath(directory.path()), v1::DATA_INVALID));
}

}  // namespace
}  // namespace facespace
