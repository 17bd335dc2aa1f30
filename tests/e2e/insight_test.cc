// The calls that the console needs, such as Explain and EstimateModel. The console's tests cover
// ReviewGallery.

#include <gmock/gmock.h>

#include <numeric>

#include "core/image/codec.h"
#include "core/image/transform.h"
#include "proto/api/wire.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(Insight, ExplainAgreesWithIdentifyAndReconstruct) {
  const TestServer server;
  const Client& client = server.client();
  v1::ExplainRequest request;
  request.mutable_input()->set_image(RenderFacePng(2, 4));
  EXPECT_EQ(ValueOrThrow(client.Explain(request)).nearest_crop(), "");
  EnrollPeople(client, 8, 3);

  for (int person = 1; person <= 12; ++person) {
    request.mutable_input()->set_image(RenderFacePng(person, 4));
    const v1::ExplainResponse explanation = ValueOrThrow(client.Explain(request));
    EXPECT_EQ(ToJson(explanation.face()),
              ToJson(ValueOrThrow(client.Identify(MakeIdentifyRequest(RenderFacePng(person, 4), 5)))
                         .faces(0)));
    const v1::Candidate& nearest = explanation.face().candidates(0);
    if (explanation.face().ambiguous_subjects().empty()) {
      EXPECT_EQ(nearest.score() >= explanation.threshold_score(), explanation.face().has_subject());
    }
    const Proto face(Cat("subject: '", nearest.subject(), "' face_id: ", nearest.face_id()));
    EXPECT_EQ(explanation.nearest_crop(), ValueOrThrow(client.GetFace(face)).crop());
  }

  const v1::ExplainResponse explanation = ValueOrThrow(client.Explain(request));
  EXPECT_GT(explanation.samples().members(12), explanation.samples().strangers(12));
  v1::ReconstructRequest whole;
  *whole.mutable_input() = request.input();
  EXPECT_EQ(explanation.steps().rbegin()->reconstruction(),
            ValueOrThrow(client.Reconstruct(whole)).reconstruction());
  EXPECT_EQ(explanation.steps(0).components(), 0);
  for (int i = 1; i < explanation.steps_size(); ++i) {
    EXPECT_LE(explanation.steps(i).mean_squared_error(),
              explanation.steps(i - 1).mean_squared_error());
  }
}

TEST(Insight, TheThresholdBreakdownFollowsTheRateAndLeavesTheRunnersUpTheRest) {
  const TestServer server;
  const Client& client = server.client();
  v1::ExplainRequest request;
  request.mutable_input()->set_image(RenderFacePng(1, 4));
  EnrollPeople(client, 1, 3);
  const v1::ExplainResponse alone = ValueOrThrow(client.Explain(request));
  EXPECT_EQ(alone.threshold_breakdown().penalized_score(), alone.threshold_score());

  EnrollPeople(client, 8, 3);
  request.mutable_thresholds()->set_false_match_rate(0.0001);
  const v1::ExplainResponse strict = ValueOrThrow(client.Explain(request));
  EXPECT_EQ(strict.threshold_breakdown().subject_count(), 8);
  EXPECT_EQ(strict.threshold_breakdown().false_match_rate(), 0.0001);
  EXPECT_GT(strict.threshold_breakdown().base_score(), alone.threshold_breakdown().base_score());
  EXPECT_LE(strict.threshold_breakdown().penalized_score(), strict.threshold_score());

  request.mutable_thresholds()->set_max_distance(1);
  EXPECT_FALSE(ValueOrThrow(client.Explain(request)).has_threshold_breakdown());
}

TEST(Insight, AKeyLearnsItsOwnLimitsAndPollingLeavesItsRateAlone) {
  const TestServer server;
  ValueOrThrow(server.client().CreateGallery(Proto("gallery: 'door'")));
  ClientOptions options = server.options();
  options.api_key =
      ValueOrThrow(server.client().CreateKey(Proto(
                       "name: 'k' role: ROLE_RECOGNISE galleries: 'door' calls_per_second: 0.001")))
          .key();
  const Client client(options);
  for (int i = 0; i < 5; ++i) ValueOrThrow(client.GetActivity());
  const v1::KeyInfo key = ValueOrThrow(client.GetStatus()).key();
  EXPECT_THAT(key.galleries(), testing::ElementsAre("door"));
  EXPECT_FALSE(key.all_galleries());
  EXPECT_EQ(key.calls_per_second(), 0.001);
  EXPECT_TRUE(ValueOrThrow(server.client().GetStatus()).key().all_galleries());
}

TEST(Insight, TrackFrameKeepsTheSessionsOfEachKeyApart) {
  const TestServer server;
  EnrollPeople(server.client(), 8, 3);
  const auto track = [](const Client& client, const std::string& session, int person) {
    v1::TrackFrameRequest request;
    request.set_session(session);
    request.mutable_input()->set_image(RenderFacePng(person, 1));
    return client.TrackFrame(request);
  };
  const Client other(server.OptionsWithNewKey(v1::ROLE_RECOGNISE));
  v1::IdentifiedFace first;
  v1::IdentifiedFace second;
  for (int frame = 0; frame < 5; ++frame) {
    first = ValueOrThrow(track(server.client(), "shared", 1)).faces(0);
    second = ValueOrThrow(track(other, "shared", 2)).faces(0);
  }
  EXPECT_EQ(first.subject(), "person 1");
  EXPECT_EQ(second.subject(), "person 2");
  EXPECT_TRUE(first.has_track_id());
  EXPECT_TRUE(FailsWith(track(other, "", 1), v1::INVALID_REQUEST));
  EXPECT_TRUE(FailsWith(track(other, std::string(129, 's'), 1), v1::LIMIT_EXCEEDED));
}

TEST(Insight, ActivationWarnsOfAWorseModelAndADryRunChangesNothing) {
  const TestServer server;
  const Client& client = server.client();
  const std::string poor =
      server.Save("poor", TrainSyntheticModel({.method = Method::kEigenfaces, .components = 2}));
  EXPECT_THAT(server.Cli({"model", "activate", "--dry-run", poor}).out,
              testing::HasSubstr("No subject has two faces"));
  EnrollPeople(client, 20, 3);
  const v1::GetStatusResponse before = ValueOrThrow(client.GetStatus());
  EXPECT_THAT(server.Cli({"model", "activate", "--dry-run", poor}).out,
              testing::StartsWith("Warning: the new model is worse. Of 20 members"));
  EXPECT_EQ(ValueOrThrow(client.GetStatus()).revision(), before.revision());

  const ProcessResult activation = server.Cli({"model", "activate", poor});
  EXPECT_EQ(activation.exit_code, 0);
  EXPECT_THAT(activation.err, testing::HasSubstr("Warning"));
  EXPECT_THAT(activation.err, testing::HasSubstr(before.model().model_id()));
  const v1::EstimateModelResponse back =
      ValueOrThrow(client.EstimateModel(Proto(Cat("model_id: '", before.model().model_id(), "'"))));
  EXPECT_FALSE(back.is_worse());
  EXPECT_GT(back.proposed().named_count(), back.active().named_count());
}

TEST(Insight, AModelTrainedOnExportedCropsTakesPhotosWithoutBeingTold) {
  const TestServer server("");
  const auto get_path = [&](const char* name) { return (server.directory() / name).string(); };
  const auto expect_success = [](const ProcessResult& result) {
    EXPECT_EQ(result.exit_code, 0) << result.err;
  };
  expect_success(RunProgram({"facespace-model", "render", get_path("photos"), "--people", "4",
                             "--images", "3", "--size", "300x360"}));
  server.Cli({"enroll", "--from", get_path("photos")});
  expect_success(server.Cli({"export", "--crops", get_path("crops")}));
  expect_success(RunProgram({"facespace-model", "train", get_path("crops"), "--method",
                             "eigenfaces", "--out", get_path("next.model")}));
  expect_success(server.Cli({"model", "activate", get_path("next.model")}));
  const v1::ModelInfo model = ValueOrThrow(server.client().GetStatus()).model();
  EXPECT_EQ(model.method(), "eigenfaces");
  EXPECT_TRUE(model.takes_photos());
}

TEST(Insight, PreviewsPicturesDescribesTheModelAndCountsCalls) {
  const TestServer server;
  const Client& client = server.client();
  v1::PreviewRequest wide;
  wide.mutable_input()->set_image(EncodePng(MakeBlankImage({5120, 1}, 77)));
  const v1::PreviewResponse preview = ValueOrThrow(client.Preview(wide));
  EXPECT_EQ(preview.width(), 5120);
  EXPECT_EQ(ValueOrThrow(DecodeImage(preview.picture())), MakeBlankImage({1280, 1}, 77));

  const auto space = ValueOrThrow(client.DescribeModel(Proto("eigenfaces: 3"))).spaces(0);
  EXPECT_EQ(space.eigenfaces_size(), 3);
  const auto& shares = space.variance_shares();
  EXPECT_THAT(std::reduce(shares.begin(), shares.end()), testing::FloatNear(0.75F, 0.251F));
  EXPECT_TRUE(FailsWith(client.DescribeModel(Proto("eigenfaces: 65")), v1::LIMIT_EXCEEDED));

  ValueOrThrow(client.Identify(MakeIdentifyRequest(RenderFacePng(1, 1))));
  EXPECT_FALSE(client.Identify().ok());
  const v1::GetActivityResponse activity = ValueOrThrow(client.GetActivity());
  EXPECT_EQ(activity.methods(0).name(), "Identify");
  EXPECT_EQ(activity.methods(0).calls(), 2);
  EXPECT_EQ(activity.methods(0).errors(), 1);
  EXPECT_EQ(activity.methods(0).calls_within_size(), activity.bucket_seconds_size());
  EXPECT_EQ(activity.unknowns(), 1);
}

}  // namespace
}  // namespace facespace
