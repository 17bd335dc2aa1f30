#include <nlohmann/json.hpp>

#include "tests/support/process.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

class CalibrateTest : public testing::Test {
 protected:
  CalibrateTest() {
    Render("training", 100, 12);
    EXPECT_EQ(RunProgram({"facespace-model", "train", directory_ / "training", "--out", model_})
                  .exit_code,
              0);
  }

  std::string Render(const std::string& name, int first_person, int person_count) {
    RunProgram({"facespace-model", "render", directory_ / name, "--first-person", Cat(first_person),
                "--people", Cat(person_count), "--images", "3", "--size", "30x36"});
    return directory_ / name;
  }

  TempDir directory_;
  const std::string model_ = directory_ / "model";
  const std::string calibrated_ = directory_ / "calibrated";
};

TEST_F(CalibrateTest, BuildsACohortThatHoldsTheRateOnOtherPeople) {
  const ProcessResult result = RunProgram(
      {"facespace-model", "calibrate", model_, Render("own", 200, 120), "--out", calibrated_});
  EXPECT_THAT(result.out, testing::HasSubstr("centroids")) << result.err;

  const std::string people = Render("groups/all", 400, 60);
  const ProcessResult evaluated =
      RunProgram({"facespace-model", "eval", people, "--model", calibrated_, "--groups",
                  directory_ / "groups", "--json"});
  const nlohmann::json group = nlohmann::json::parse(evaluated.out).at("groups").at(0);
  EXPECT_EQ(group["group"], "all");
  EXPECT_EQ(group["people"], 60);
  EXPECT_LE(group["impostorsAccepted"]["value"], 0.003);
  EXPECT_LE(group["strangersNamed"]["25"]["value"], 0.02);
  EXPECT_GT(group["truePairsAccepted"]["count"], 0);
}

TEST_F(CalibrateTest, RefusesOnePerson) {
  const ProcessResult result = RunProgram(
      {"facespace-model", "calibrate", model_, Render("own", 200, 1), "--out", calibrated_});
  EXPECT_THAT(result.err, testing::HasSubstr("at least 2 people"));
  EXPECT_FALSE(std::filesystem::exists(calibrated_));
}

}  // namespace
}  // namespace facespace
