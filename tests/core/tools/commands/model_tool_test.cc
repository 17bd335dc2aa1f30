#include <fstream>
#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/train/dataset/dataset.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class ModelToolTest : public testing::Test {
 protected:
  ModelToolTest() {
    RunToolOrFail({"render", faces_, "--people", "8", "--images", "4", "--size", "30x36"});
  }

  static ProcessResult RunTool(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "facespace-model");
    return RunProgram(arguments);
  }

  static std::string RunToolOrFail(const std::vector<std::string>& arguments) {
    const ProcessResult result = RunTool(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return result.out;
  }

  std::string ReadOutputFile(const std::string& name) {
    return ValueOrThrow(ReadFile(directory_ / name, 1 << 30));
  }

  TempDir directory_;
  const std::string faces_ = directory_ / "faces";
  const std::string model_ = directory_ / "model";
};

TEST_F(ModelToolTest, TrainReportsWhatItSkippedAndInspectExportsTheResult) {
  std::ofstream(directory_ / "faces/person-01/Thumbs.db") << "x";
  std::ofstream(directory_ / "faces/person-02/cut.jpg") << "\xFF\xD8\xFF";
  const ProcessResult trained =
      RunTool({"train", faces_, "--out", model_, "--method", "eigenfaces", "--components", "7",
               "--size", "20x24", "--normalize", "zscore", "--metric", "l1"});
  EXPECT_THAT(trained.out, HasSubstr("32 of 8 people; 2 skipped"));
  EXPECT_THAT(trained.err, testing::AllOf(HasSubstr("Thumbs.db"), HasSubstr("cut.jpg")));

  const json description =
      json::parse(RunToolOrFail({"inspect", model_, "--json", "--export", directory_ / "out"}));
  EXPECT_THAT(trained.out, HasSubstr(description["modelId"].get<std::string>()));
  EXPECT_EQ(description["dimensions"], 7);
  EXPECT_EQ(description["metric"], "l1");
  EXPECT_EQ(ValueOrThrow(DecodeImage(ReadOutputFile("out/eigenface-007.png"))).height, 24);
  EXPECT_EQ(std::ranges::count(ReadOutputFile("out/mean.csv"), ','), 19 * 24);
  EXPECT_EQ(std::ranges::count(ReadOutputFile("out/eigenfaces.csv"), '\n'), 7);
  EXPECT_EQ(std::ranges::count(ReadOutputFile("out/eigenvalues.csv"), '\n'), 8);
}

TEST_F(ModelToolTest, InvalidArgumentsAreReportedAndOutputIsUnchanged) {
  std::ofstream(model_) << "old";
  const auto expect_rejected = [](const std::vector<std::string>& arguments, int status,
                                  const char* expected_message) {
    const ProcessResult result = RunTool(arguments);
    EXPECT_EQ(result.exit_code, status) << expected_message;
    EXPECT_THAT(result.err, HasSubstr(expected_message));
  };
  expect_rejected({"train", faces_, "--out", model_, "--method", "eigen"}, 2, "eigenfaces");
  expect_rejected({"train", faces_, "--out", model_, "--size", "9"}, 2, "92x112");
  expect_rejected({"train", faces_, "--out", model_, "--components", "0"}, 2, "--components");
  expect_rejected({"train", faces_, "--out", model_, "--variance", "95"}, 1, "--variance");
  expect_rejected({"train", faces_ + "/person-01", "--out", model_}, 1, "subdirectory");
  expect_rejected({"train", faces_, "--out", directory_ / "absent/model"}, 1, "absent/model");
  expect_rejected({"train", model_, "--out", model_}, 1, "twice");
  expect_rejected({"eval", faces_, "--first", "2", "--leave-one-out"}, 2, "excludes");
  expect_rejected({"inspect", model_}, 1, "not a facespace model");
  expect_rejected({"render", faces_}, 1, "not empty");
  EXPECT_EQ(ReadOutputFile("model"), "old");
  EXPECT_THAT(RunToolOrFail({"--version"}), testing::MatchesRegex("facespace-model [0-9.]+\n"));
}

TEST_F(ModelToolTest, SplitListsTrainAndEvaluate) {
  std::ofstream(directory_ / "faces/person-01/0.png") << "not an image";
  EXPECT_THAT(RunTool({"split", faces_, "--out", directory_ / "lists"}).err, HasSubstr("0.png"));
  std::filesystem::remove(directory_ / "faces/person-01/0.png");
  RunToolOrFail({"train", directory_ / "lists/enroll.txt", "--out", model_});
  std::ofstream(directory_ / "probes")
      << ReadOutputFile("lists/members.txt") << ReadOutputFile("lists/strangers.txt");
  const json given =
      json::parse(RunToolOrFail({"eval", directory_ / "lists/enroll.txt", "--probes",
                                 directory_ / "probes", "--model", model_, "--json"}));
  const json whole = json::parse(RunToolOrFail({"eval", faces_, "--json", "--sweep", "2,4"}));
  EXPECT_EQ(given["rank1"]["total"], 12);
  EXPECT_EQ(given["strangersNamed"]["total"], 8);
  for (const char* key : {"rank1", "equalErrorRate", "membersNamed"})
    EXPECT_EQ(given[key], whole[key]) << key;
  EXPECT_EQ(whole["sweep"].size(), 2);
  EXPECT_THAT(RunToolOrFail({"eval", faces_, "--leave-one-out", "--method", "eigenfaces"}),
              HasSubstr("of 32\n"));
}

TEST_F(ModelToolTest, ReportIsSelfContainedAndEscapesLabels) {
  std::vector<LabelledImage> images = ValueOrThrow(ReadDataset(faces_)).images;
  for (int i = 0; i < 4; ++i) images[i].label = "<b>{{data}}";
  for (int i = 4; i < 8; ++i) images[i].label = "=1+1";
  std::swap(images[3].path, images[7].path);
  ValueOrThrow(WriteList(directory_ / "<i>.csv", images));
  EXPECT_THAT(ReadOutputFile("<i>.csv"), HasSubstr(";'=1+1\n"));
  RunToolOrFail({"report", directory_ / "<i>.csv", "--out", directory_ / "report.html"});

  const std::string page = ReadOutputFile("report.html");
  for (const char* part : {"&lt;b&gt;{{data}}", "<h1>&lt;i&gt;.csv", "<bdi>=1+1<", "fisherfaces",
                           "<h3>ROC", "<h3>Rank curve", "<h3>Variance", "<bdi>mean<", "original"}) {
    EXPECT_TRUE(page.contains(part)) << part;
  }
  for (const char* part : {"<b>{{", "<script", "http:", "https:", "nan,", ",nan"})
    EXPECT_FALSE(page.contains(part)) << part;
  const size_t start = page.find("csv;base64,") + 11;
  std::string csv;
  ASSERT_TRUE(absl::Base64Unescape(page.substr(start, page.find('"', start) - start), &csv));
  EXPECT_THAT(csv, testing::AllOf(HasSubstr(",'=1+1"), Not(HasSubstr(",=1+1"))));
}

TEST_F(ModelToolTest, ScanFindsTheEyesOfANewPerson) {
  RunToolOrFail({"train", faces_, "--out", model_, "--method", "modular"});
  RunToolOrFail({"render", directory_ / "new", "--people", "1", "--images", "1", "--first-person",
                 "50", "--size", "90x108"});
  const std::string image = directory_ / "new/person-50/1.png";
  const json box =
      json::parse(RunToolOrFail({"scan", model_, image, "--space", "eyes", "--top", "1", "--json",
                                 "--map", directory_ / "map.png"}))["box"];
  EXPECT_NEAR(box["x"].get<int>() + box["width"].get<int>() / 2.0, 45, 5);
  EXPECT_NEAR(box["y"].get<int>() + box["height"].get<int>() / 2.0, 42, 8);
  EXPECT_EQ(ValueOrThrow(DecodeImage(ReadOutputFile("map.png"))).width, 90);
  EXPECT_THAT(RunTool({"scan", model_, image, "--space", "ears"}).err,
              HasSubstr("eyes, nose, mouth"));
}

}  // namespace
}  // namespace facespace
