#include "core/train/dataset/weights_file.h"

#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(WeightsFile, KeepsEveryBitAndAppearsOnlyOnCommit) {
  const TempDir directory;
  v1::WeightsRecord record;
  record.set_subject("Zo\u00EB \"Z\"\n");
  record.set_model_id("abc");
  for (const float weight : {1 / 3.F, -1e-20F, 16777216.F}) record.add_weights(weight);
  const auto writer = ValueOrThrow(WeightsWriter::Create(directory / "w.jsonl"));
  ValueOrThrow(writer->Write(record));
  EXPECT_TRUE(FailsWith(WeightsReader::Open(directory / "w.jsonl"), v1::FILE_NOT_FOUND));
  ValueOrThrow(writer->Commit());

  WeightsReader reader = ValueOrThrow(WeightsReader::Open(directory / "w.jsonl"));
  EXPECT_EQ(ValueOrThrow(reader.Next())->SerializeAsString(), record.SerializeAsString());
  EXPECT_FALSE(ValueOrThrow(reader.Next()));
}

TEST(WeightsFile, ABadLineIsNamedAndTheRestAreRead) {
  const TempDir directory;
  std::ofstream(directory / "w.jsonl") << "\uFEFF"
                                          R"({"subject":"a","modelId":"m","weights":[1]})"
                                          "\r\n\r\n"
                                       << R"({"subject":"b","modelId":"m","weights":["NaN"]})"
                                          "\n{\n"
                                       << R"({"subject":"c","modelId":"m","weights":[2]})";
  WeightsReader reader = ValueOrThrow(WeightsReader::Open(directory / "w.jsonl"));
  EXPECT_EQ(ValueOrThrow(reader.Next())->subject(), "a");
  EXPECT_TRUE(FailsWith(reader.Next(), v1::DATA_INVALID, "line 3"));
  EXPECT_TRUE(FailsWith(reader.Next(), v1::DATA_INVALID, "line 4"));
  EXPECT_EQ(ValueOrThrow(reader.Next())->subject(), "c");
  EXPECT_FALSE(ValueOrThrow(reader.Next()));
  EXPECT_TRUE(FailsWith(WeightsReader::Open(directory.path()), v1::STORAGE_FAILED, "directory"));
}

}  // namespace
}  // namespace facespace
