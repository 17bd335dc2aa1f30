// The calls that look at a face, against a real server.

#include <gmock/gmock.h>

#include <opencv2/face.hpp>
#include <thread>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/image/codec.h"
#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/train/synthetic/render.h"
#include "proto/limits.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

v1::IdentifiedFace IdentifySingleFace(const Client& client, const v1::IdentifyRequest& request) {
  return ValueOrThrow(client.Identify(request)).faces().at(0);
}

TEST(Recognition, GivesThreeVerdicts) {
  const TestServer server;
  const Client& client = server.client();
  EXPECT_EQ(IdentifySingleFace(client, MakeIdentifyRequest(RenderFacePng(1, 1))).verdict(),
            v1::VERDICT_UNKNOWN);
  EnrollPeople(client, 8, 4);

  int named = 0;
  int strangers_named = 0;
  for (int person = 1; person <= 8; ++person) {
    named += IdentifySingleFace(client, MakeIdentifyRequest(RenderFacePng(person, 9))).subject() ==
             Cat("person ", person);
  }
  for (int person = 51; person <= 450; ++person) {
    strangers_named +=
        IdentifySingleFace(client, MakeIdentifyRequest(RenderFacePng(person, 1))).has_subject();
  }
  EXPECT_GE(named, 7);
  EXPECT_LE(strangers_named, 12);  // 3%, with 1% asked.
  for (const GreyImage& other :
       {MakeBlankImage(kTestFaceSize, 128), RenderPattern(1, kTestFaceSize)}) {
    const v1::IdentifiedFace face =
        IdentifySingleFace(client, MakeIdentifyRequest(EncodePng(other), 3));
    EXPECT_EQ(face.verdict(), v1::VERDICT_NOT_A_FACE);
    EXPECT_EQ(face.candidates_size(), 3);
    EXPECT_TRUE(
        FailsWith(client.Enroll(MakeEnrollRequest("wall", EncodePng(other))), v1::NOT_A_FACE));
  }
}

TEST(Recognition, TakesTheCallersOwnDistances) {
  const TestServer server;
  EnrollPeople(server.client(), 3, 2);
  v1::IdentifyRequest request = MakeIdentifyRequest(RenderFacePng(60, 1), 1);
  const float distance = IdentifySingleFace(server.client(), request).candidates(0).distance();
  request.mutable_thresholds()->set_max_distance(distance * 1.01F);
  EXPECT_EQ(IdentifySingleFace(server.client(), request).verdict(), v1::VERDICT_MATCH);
  request.mutable_thresholds()->set_max_distance(distance * 0.99F);
  EXPECT_EQ(IdentifySingleFace(server.client(), request).verdict(), v1::VERDICT_UNKNOWN);
  request.mutable_thresholds()->set_max_face_distance(0);
  EXPECT_EQ(IdentifySingleFace(server.client(), request).verdict(), v1::VERDICT_NOT_A_FACE);
}

TEST(Recognition, AgreesWithOpenCvAndRawPixelsOnOrl) {
  REQUIRE_DATA("orl");
  const auto file = [](int person, int take) {
    return ValueOrThrow(
        ReadFile(GetDataPath(Cat("orl/s", person, "/", take, ".pgm")), kMaxImageBytes));
  };
  const TempDir directory;
  std::string list;
  std::vector<cv::Mat> images;
  std::vector<int> labels;
  for (int i = 0; i < 200; ++i) {
    labels.push_back(i / 5 + 1);
    images.push_back(View(ValueOrThrow(DecodeImage(file(labels.back(), i % 5 + 1)))).clone());
    list += Cat(GetDataPath("orl").string(), "/s", labels.back(), "/", i % 5 + 1, ".pgm;",
                labels.back(), "\n");
  }
  ValueOrThrow(WriteFileAtomically(directory / "list", list));
  ASSERT_EQ(RunProgram({"facespace-model", "train", directory / "list", "--out",
                        directory / "model", "--method", "eigenfaces", "--components", "all"})
                .exit_code,
            0);
  const TestServer server(ValueOrThrow(ReadFile(directory / "model", kMaxModelBytes)));
  ASSERT_EQ(server.Cli({"enroll", "--from", directory / "list"}).exit_code, 0);
  // 200 centred images span 199 dimensions. A 200th axis is rounding error, and varies by CPU.
  const auto peer = cv::face::EigenFaceRecognizer::create(199);
  peer->train(images, labels);

  int wrong = 0;
  for (int i = 0; i < 200; ++i) {
    const std::string bytes = file(i / 5 + 1, i % 5 + 6);
    const GreyImage probe = ValueOrThrow(DecodeImage(bytes));
    const auto nearest = std::ranges::min_element(
        images, {}, [&](const cv::Mat& image) { return cv::norm(image, View(probe)); });
    const std::string top =
        IdentifySingleFace(server.client(), MakeIdentifyRequest(bytes, 1)).candidates(0).subject();
    EXPECT_EQ(top, Cat(peer->predict(View(probe))));
    EXPECT_EQ(top, Cat(labels[nearest - images.begin()]));
    wrong += top != Cat(i / 5 + 1);
  }
  EXPECT_EQ(wrong, 20);
}

TEST(Recognition, ConcurrentBatchedAndSerialCallsAgree) {
  const TestServer server;
  EnrollPeople(server.client(), 12, 3);
  v1::IdentifyBatch batch;
  std::vector<std::string> serial;
  for (int i = 0; i < 64; ++i) {
    *batch.add_items() = MakeIdentifyRequest(RenderFacePng(i % 16 + 1, 5 + i / 16), 4);
    serial.push_back(ValueOrThrow(server.client().Identify(batch.items(i))).DebugString());
  }
  std::vector<std::string> concurrent(serial.size());
  ParallelFor(
      serial.size(),
      [&](size_t i) {
        concurrent[i] =
            ValueOrThrow(server.client().Identify(batch.items(static_cast<int>(i)))).DebugString();
      },
      16);
  EXPECT_EQ(concurrent, serial);

  *batch.add_items() = MakeIdentifyRequest("not an image");
  const v1::IdentifyBatchResponse answer = ValueOrThrow(server.client().IdentifyBatch(batch));
  for (int i = 0; i < 64; ++i) EXPECT_EQ(answer.items(i).response().DebugString(), serial[i]);
  EXPECT_EQ(answer.items(64).error().reason(), v1::IMAGE_FORMAT_UNSUPPORTED);
}

TEST(Recognition, VerifiesComparesAndScores) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 4);
  v1::VerifyRequest claim = Proto("subject: 'person 2'");
  claim.mutable_input()->set_image(RenderFacePng(2, 1));
  EXPECT_EQ(ValueOrThrow(client.Verify(claim)).verdict(), v1::VERDICT_MATCH);
  claim.set_subject("person 3");
  EXPECT_EQ(ValueOrThrow(client.Verify(claim)).verdict(), v1::VERDICT_UNKNOWN);
  claim.set_subject("nobody");
  EXPECT_TRUE(FailsWith(client.Verify(claim), v1::SUBJECT_NOT_FOUND, "nobody"));

  v1::CompareRequest pair;
  *pair.mutable_first() = *pair.mutable_second() = claim.input();
  EXPECT_EQ(ValueOrThrow(client.Compare(pair)).verdict(), v1::VERDICT_MATCH);
  pair.mutable_second()->set_image(RenderFacePng(3, 1));
  EXPECT_EQ(ValueOrThrow(client.Compare(pair)).verdict(), v1::VERDICT_UNKNOWN);
  pair.mutable_second()->set_image("");
  EXPECT_TRUE(FailsWith(client.Compare(pair), v1::IMAGE_EMPTY, "second"));

  v1::FaceScoreRequest score;
  *score.mutable_input() = claim.input();
  EXPECT_GT(ValueOrThrow(client.FaceScore(score)).faces(0).score(), 0.5);
  score.mutable_input()->set_image(EncodePng(RenderPattern(2, kTestFaceSize)));
  EXPECT_LT(ValueOrThrow(client.FaceScore(score)).faces(0).score(), 0.5);
}

TEST(Recognition, WeightsStandForTheirImage) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 4, 2);
  v1::IdentifyRequest query = MakeIdentifyRequest(RenderFacePng(2, 7), 2);
  const v1::IdentifiedFace by_image = IdentifySingleFace(client, query);
  v1::ProjectRequest project;
  *project.mutable_input() = query.input();
  v1::Weights& weights = *query.mutable_input()->mutable_weights();
  weights = ValueOrThrow(client.Project(project)).weights();
  EXPECT_EQ(IdentifySingleFace(client, query).candidates(1).DebugString(),
            by_image.candidates(1).DebugString());
  weights.set_values(0, std::numeric_limits<float>::quiet_NaN());
  EXPECT_TRUE(FailsWith(client.Identify(query), v1::INVALID_REQUEST, "finite"));
  weights.set_model_id("another");
  EXPECT_TRUE(FailsWith(client.Identify(query), v1::MODEL_MISMATCH));
}

TEST(Recognition, MoreEigenfacesRebuildBetter) {
  const TestServer server;
  v1::ReconstructRequest request = Proto("components: 2");
  request.mutable_input()->set_image(RenderFacePng(1, 1));
  const v1::ReconstructResponse rough = ValueOrThrow(server.client().Reconstruct(request));
  request.clear_components();
  EXPECT_LT(ValueOrThrow(server.client().Reconstruct(request)).mean_squared_error(),
            rough.mean_squared_error());
  EXPECT_GT(ValueOrThrow(DecodeImage(rough.reconstruction())).width, 0);
}

TEST(Recognition, WarnsOfOnePersonUnderTwoNames) {
  const TestServer server;
  EnrollPeople(server.client(), 6, 3);
  const v1::EnrollResponse twin =
      ValueOrThrow(server.client().Enroll(MakeEnrollRequest("twin", RenderFacePng(2, 1))));
  const auto warning = std::ranges::find(twin.warnings(), v1::PROBLEM_LOOKS_LIKE_ANOTHER_SUBJECT,
                                         &v1::Advice::problem);
  ASSERT_NE(warning, twin.warnings().end());
  EXPECT_EQ(warning->subject(), "person 2");
  const v1::IdentifiedFace face =
      IdentifySingleFace(server.client(), MakeIdentifyRequest(RenderFacePng(2, 1)));
  EXPECT_EQ(face.verdict(), v1::VERDICT_UNKNOWN);
  EXPECT_THAT(face.ambiguous_subjects(), testing::UnorderedElementsAre("person 2", "twin"));
}

TEST(Recognition, ALearnedFaceStaysUnknownUntilNamed) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 4, 3);
  v1::IdentifyRequest request = MakeIdentifyRequest(RenderFacePng(40, 1));
  request.set_learn(true);
  for (int sighting = 0; sighting < 2; ++sighting) {
    const v1::IdentifiedFace face = IdentifySingleFace(client, request);
    EXPECT_EQ(face.verdict(), v1::VERDICT_UNKNOWN);
    EXPECT_EQ(face.learned_as(), "Unknown person 1");
  }
  EXPECT_EQ(ValueOrThrow(client.ListSubjects()).subjects_size(), 5);
  ValueOrThrow(client.UpdateSubject(Proto("subject: 'Unknown person 1' new_subject: 'visitor'")));
  EXPECT_EQ(IdentifySingleFace(client, request).subject(), "visitor");
}

TEST(Recognition, CompareAndVerifyReportWhichImageIsAtFault) {
  const TestServer server("");
  const GreyImage portrait = RenderFace(1, {.size = {200, 240}}).image;
  GreyImage pair = MakeBlankImage({400, 240});
  for (int y = 0; y < pair.height; ++y) {
    for (const int x : {0, 200})
      std::copy_n(&portrait.pixels[y * 200], 200, &pair.pixels[y * 400 + x]);
  }
  const auto has_problem = [](v1::Problem problem) {
    return testing::Contains(testing::Property(&v1::Advice::problem, problem));
  };
  v1::CompareRequest request;
  request.mutable_first()->set_image(EncodePng(pair));
  request.mutable_second()->set_image(EncodePng(MakeBlankImage({200, 240}, 90)));
  const v1::CompareResponse compared = ValueOrThrow(server.client().Compare(request));
  EXPECT_EQ(compared.verdict(), v1::VERDICT_NOT_A_FACE);
  EXPECT_EQ(compared.first_face_count(), 2);
  EXPECT_THAT(compared.first_reasons(), has_problem(v1::PROBLEM_SEVERAL_FACES));
  EXPECT_TRUE(compared.has_second_face_count() && compared.second_face_count() == 0);
  EXPECT_THAT(compared.second_reasons(), has_problem(v1::PROBLEM_NO_FACE));

  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("person 1", EncodePng(portrait))));
  v1::VerifyRequest claim = Proto("subject: 'person 1'");
  claim.mutable_input()->set_image(EncodePng(Resize(portrait, {60, 72})));
  const v1::VerifyResponse verified = ValueOrThrow(server.client().Verify(claim));
  EXPECT_EQ(verified.face_count(), 1);
  EXPECT_THAT(verified.reasons(), has_problem(v1::PROBLEM_TOO_SMALL));
}

TEST(Recognition, ABatchOfEnrollmentsGetsTheWarningsOfSerialCalls) {
  const TestServer server;
  v1::EnrollBatch batch;
  const auto add = [&](const std::string& subject, int person, int take) {
    *batch.add_items() = MakeEnrollRequest(subject, RenderFacePng(person, take), "batched");
  };
  for (int i = 0; i < 24; ++i) add(Cat("person ", i / 4 + 1), i / 4 + 1, i % 4 + 1);
  add("second name", 2, 1);
  add("person 3", 5, 6);
  const v1::EnrollBatchResponse batched = ValueOrThrow(server.client().EnrollBatch(batch));
  for (int i = 0; i < batch.items_size(); ++i) {
    batch.mutable_items(i)->set_gallery("serial");
    v1::EnrollResponse expected = ValueOrThrow(server.client().Enroll(batch.items(i)));
    expected.set_face_id(batched.items(i).response().face_id());
    expected.set_revision(batched.items(i).response().revision());
    EXPECT_EQ(batched.items(i).response().DebugString(), expected.DebugString()) << i;
  }
  EXPECT_THAT(batched.items(24).DebugString(), testing::HasSubstr("LOOKS_LIKE_ANOTHER_SUBJECT"));
  EXPECT_THAT(batched.items(25).DebugString(), testing::HasSubstr("UNLIKE_OWN_SUBJECT"));
}

TEST(Recognition, OnePictureIsLearnedOnceInABatchAndByConcurrentCalls) {
  const TestServer server;
  v1::IdentifyBatch batch;
  for (int i = 0; i < 7; ++i) {
    *batch.add_items() = MakeIdentifyRequest(RenderFacePng(40, 1));
    batch.mutable_items(i)->set_learn(i > 0 && i < 6);
  }
  const v1::IdentifyBatchResponse answer = ValueOrThrow(server.client().IdentifyBatch(batch));
  for (int i = 0; i < 7; ++i) {
    EXPECT_EQ(answer.items(i).response().faces(0).learned_as(), i == 0 ? "" : "Unknown person 1");
  }
  for (int person = 41; person <= 45; ++person) {
    v1::IdentifyRequest request = MakeIdentifyRequest(RenderFacePng(person, 1));
    request.set_learn(true);
    std::vector<std::string> names(8);
    ParallelFor(
        names.size(),
        [&](size_t i) { names[i] = IdentifySingleFace(server.client(), request).learned_as(); }, 8);
    EXPECT_THAT(names, testing::Each(Cat("Unknown person ", person - 39)));
  }
}

TEST(Recognition, TrackGapsCountTheFramesOwnTime) {
  const TestServer server;
  auto stream = server.client().Track();
  v1::TrackRequest frame;
  frame.mutable_input()->set_image(RenderFacePng(3, 1));
  std::vector<int64_t> track_ids;
  for (const double seconds : {0.0, 1.5, 3.0, 6.0}) {
    frame.set_time_seconds(seconds);
    stream.Write(frame);
    track_ids.push_back(stream.Read().value_or(v1::TrackResponse()).faces().at(0).track_id());
  }
  EXPECT_THAT(track_ids, testing::ElementsAre(1, 1, 1, 2));
}

TEST(Recognition, TrackIsSteadyAndAnswersTheNewestFrame) {
  const TestServer server;
  EnrollPeople(server.client(), 6, 4);
  auto stream = server.client().Track();
  v1::TrackRequest frame;
  frame.mutable_input()->set_image("not an image");
  stream.Write(frame);
  EXPECT_EQ(stream.Read()->error().reason(), v1::IMAGE_FORMAT_UNSUPPORTED);

  // Large frames take longer to answer than to send.
  constexpr int kFrames = 200;
  const GreyImage large = Resize(ValueOrThrow(DecodeImage(RenderFacePng(3, 1))), {920, 1120});
  frame.mutable_input()->set_image(EncodePng(large));
  const std::jthread camera([&] {
    for (int i = 1; i <= kFrames; ++i) {
      frame.set_frame(i);
      stream.Write(frame);
    }
    stream.Close();
  });
  std::vector<v1::TrackResponse> answers;
  while (const auto answer = stream.Read()) answers.push_back(*answer);
  ValueOrThrow(stream.Finish());
  ASSERT_FALSE(answers.empty());
  EXPECT_LT(answers.size(), kFrames);
  EXPECT_EQ(answers.back().frame(), kFrames);
  EXPECT_EQ(answers.back().faces(0).subject(), "person 3");
  EXPECT_EQ(answers.back().faces(0).track_id(), answers.front().faces(0).track_id());
}

}  // namespace

}  // namespace facespace
