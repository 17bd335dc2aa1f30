// Galleries, subjects, faces, retries and model changes, against a real server.

#include <gmock/gmock.h>

#include <thread>

#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

std::vector<std::string> ListSubjectNames(const Client& client,
                                          v1::ListSubjectsRequest request = {}) {
  std::vector<std::string> names;
  request.set_page_size(3);
  do {
    const v1::ListSubjectsResponse page = ValueOrThrow(client.ListSubjects(request));
    for (const v1::Subject& subject : page.subjects()) names.push_back(subject.subject());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return names;
}

TEST(Management, AnyNameCanBeListedRenamedAndDeleted) {
  const TestServer server;
  const std::vector<std::string> names = {
      "[a,b]", "a/../b", "\"'; DROP TABLE faces;--", "名前 🙂", "=1+1", "-x", " padded ", "score"};
  const std::string image = server.Save("face.png", RenderFacePng(1, 1));
  for (const std::string& name : names) {
    EXPECT_EQ(server.Cli({"enroll", "--", name, image}).exit_code, 0) << name;
  }
  EXPECT_EQ(ListSubjectNames(server.client()), names);
  for (const std::string& name : names) {
    EXPECT_EQ(server.Cli({"rename", "--", name, name + name}).exit_code, 0) << name;
    EXPECT_EQ(server.Cli({"delete", "--", name + name}).exit_code, 0) << name;
  }
  EXPECT_TRUE(ListSubjectNames(server.client()).empty());
}

TEST(Management, SpellingsOfOneNameAreOneSubject) {
  const TestServer server;
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("Zoe\u0308", RenderFacePng(1, 1))));
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("Zo\u00EB", RenderFacePng(1, 2))));
  EXPECT_THAT(ListSubjectNames(server.client(), Proto("search: 'ZOE'")),
              testing::ElementsAre("Zo\u00EB"));
  EXPECT_TRUE(FailsWith(
      server.client().Enroll(MakeEnrollRequest(std::string(1025, 'x'), RenderFacePng(1, 1))),
      v1::LIMIT_EXCEEDED, "1024"));
}

TEST(Management, FiltersByMetadataAndMerges) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 3, 2);
  ValueOrThrow(client.UpdateSubject(
      Proto("subject: 'person 3' set_metadata { key: 'site' value: 'north' }")));
  v1::IdentifyRequest query = MakeIdentifyRequest(RenderFacePng(1, 1), 5);
  (*query.mutable_filter())["site"] = "north";
  const v1::IdentifiedFace face = ValueOrThrow(client.Identify(query)).faces(0);
  ASSERT_EQ(face.candidates_size(), 1);
  EXPECT_EQ(face.candidates(0).metadata().at("site"), "north");
  EXPECT_EQ(face.verdict(), v1::VERDICT_UNKNOWN);

  EXPECT_TRUE(FailsWith(client.UpdateSubject(Proto("subject: 'person 3' new_subject: 'person 1'")),
                        v1::SUBJECT_EXISTS));
  ValueOrThrow(client.MergeSubjects(Proto("subject: 'person 3' into: 'person 1'")));
  const v1::Subject merged = ValueOrThrow(client.GetSubject(Proto("subject: 'person 1'")));
  EXPECT_EQ(merged.face_count(), 4);
  EXPECT_EQ(merged.metadata().at("site"), "north");
  EXPECT_EQ(
      ValueOrThrow(client.Identify(MakeIdentifyRequest(RenderFacePng(3, 1)))).faces(0).subject(),
      "person 1");
}

TEST(Management, MergeKeepsConflictingMetadataOrFails) {
  const TestServer server;
  EnrollPeople(server.client(), 4, 1);
  const std::string large = "note=" + std::string(9000, 'x');
  server.Cli({"subject", "person 1", "--set", "site=north", "--set", "team=a"});
  server.Cli(
      {"subject", "person 2", "--set", "site=south", "--set", "team=a", "--set", "site (2)=east"});
  EXPECT_EQ(server.Cli({"merge", "person 2", "person 1"}).exit_code, 0);
  EXPECT_EQ(server.Cli({"subject", "person 1"}).out,
            "person 1\t2 faces\tsite=north\tsite (2)=east\tsite (3)=south\tteam=a\n");

  server.Cli({"subject", "person 3", "--set", large + "3"});
  server.Cli({"subject", "person 4", "--set", large + "4"});
  EXPECT_TRUE(
      FailsWith(server.client().MergeSubjects(Proto("subject: 'person 4' into: 'person 3'")),
                v1::LIMIT_EXCEEDED, "metadata"));
  EXPECT_THAT(ListSubjectNames(server.client()),
              testing::ElementsAre("person 1", "person 3", "person 4"));
}

TEST(Management, RepeatsAreStoredOnce) {
  TestServer server;
  v1::EnrollRequest request = MakeEnrollRequest("a", RenderFacePng(1, 1));
  request.set_mode(v1::ENROLL_MODE_NEW_SUBJECT);
  request.set_request_id("first");
  const v1::EnrollResponse first = ValueOrThrow(server.client().Enroll(request));
  server.Stop();
  server.Start();
  const Client& client = server.client();
  EXPECT_EQ(ValueOrThrow(client.Enroll(request)).revision(), first.revision());
  request.set_subject("b");
  EXPECT_TRUE(FailsWith(client.Enroll(request), v1::REQUEST_ID_REUSED));
  request.set_subject("a");
  request.clear_request_id();
  EXPECT_TRUE(FailsWith(client.Enroll(request), v1::SUBJECT_EXISTS));
  const v1::EnrollResponse again =
      ValueOrThrow(client.Enroll(MakeEnrollRequest("a", RenderFacePng(1, 1))));
  EXPECT_TRUE(again.duplicate());
  EXPECT_EQ(again.face_id(), first.face_id());
}

TEST(Management, ReplacingIsAllOrNothing) {
  const TestServer server;
  EnrollPeople(server.client(), 1, 3);
  const std::string good = server.Save("good.png", RenderFacePng(1, 7));
  const std::string bad = server.Save("bad.png", "not an image");
  const auto faces = [&] {
    return ValueOrThrow(server.client().ListFaces(Proto("subject: 'person 1'"))).faces_size();
  };
  EXPECT_EQ(server.Cli({"enroll", "--replace", "person 1", good, bad}).exit_code, 1);
  EXPECT_EQ(faces(), 3);
  EXPECT_EQ(server.Cli({"enroll", "--replace", "person 1", good}).exit_code, 0);
  EXPECT_EQ(faces(), 1);
}

TEST(Management, FetchesAndDeletesSingleFaces) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 2, 2);
  const v1::Face face = ValueOrThrow(client.GetFace(Proto("subject: 'person 2' face_id: 3")));
  EXPECT_TRUE(ValueOrThrow(client.Enroll(MakeEnrollRequest("person 2", face.crop()))).duplicate());
  EXPECT_TRUE(
      FailsWith(client.DeleteFace(Proto("subject: 'person 1' face_id: 3")), v1::FACE_NOT_FOUND));
  ValueOrThrow(client.DeleteFace(Proto("subject: 'person 2' face_id: 3")));
  EXPECT_NE(ValueOrThrow(client.Identify(MakeIdentifyRequest(face.crop(), 1)))
                .faces(0)
                .candidates(0)
                .face_id(),
            3);
  ValueOrThrow(client.DeleteFace(Proto("subject: 'person 2' face_id: 4")));
  EXPECT_THAT(ListSubjectNames(client), testing::ElementsAre("person 1"));
}

TEST(Management, GalleriesAreApart) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(client.CreateGallery(Proto("gallery: 'staff'")));
  EXPECT_TRUE(FailsWith(client.CreateGallery(Proto("gallery: 'staff'")), v1::GALLERY_EXISTS));
  EnrollPeople(client, 2, 2, "staff");
  EXPECT_EQ(ValueOrThrow(client.Identify(MakeIdentifyRequest(RenderFacePng(1, 1), 1)))
                .faces(0)
                .candidates_size(),
            0);
  EXPECT_TRUE(FailsWith(client.DeleteGallery(Proto("gallery: 'staff'")), v1::IN_USE, "force"));
  ValueOrThrow(client.DeleteGallery(Proto("gallery: 'staff' force: true")));
  EXPECT_TRUE(FailsWith(client.Identify(MakeIdentifyRequest(RenderFacePng(1, 1), 1, "staff")),
                        v1::GALLERY_NOT_FOUND));
  EXPECT_EQ(ValueOrThrow(client.ListAudit()).entries().rbegin()->action(), "DeleteGallery");
}

TEST(ModelChange, EqualsEnrollingAgainAndKeepsWritesMadeMeanwhile) {
  const std::string next = TrainSyntheticModel({.method = Method::kEigenfaces, .components = 20});
  const TestServer server;
  const TestServer fresh(next);
  EnrollPeople(server.client(), 100, 4);
  const std::string first_id = ValueOrThrow(server.client().GetStatus()).model().model_id();
  std::jthread writer([&] {
    for (int i = 1; i <= 20; ++i) {
      ValueOrThrow(
          server.client().Enroll(MakeEnrollRequest(Cat("person ", i), RenderFacePng(i, 5))));
      ValueOrThrow(server.client().DeleteSubject(Proto(Cat("subject: 'person ", 80 + i, "'"))));
    }
  });
  EXPECT_EQ(server.Cli({"model", "activate", server.Save("next.model", next)}).exit_code, 0);
  writer.join();

  EnrollPeople(fresh.client(), 80, 4);
  EnrollPeople(fresh.client(), 20, 5);
  const auto ranking = [](const TestServer& queried_server, int person) {
    std::string text;
    const auto response = ValueOrThrow(
        queried_server.client().Identify(MakeIdentifyRequest(RenderFacePng(person, 5), 1000)));
    for (const auto& one : response.faces(0).candidates())
      text += Cat(one.subject(), one.distance(), ";");
    return text;
  };
  for (const int person : {1, 20, 50, 90})
    EXPECT_EQ(ranking(server, person), ranking(fresh, person));

  EXPECT_EQ(server.Cli({"model", "activate", first_id}).exit_code, 0);
  EXPECT_TRUE(
      FailsWith(server.client().DeleteModel(Proto("model_id: '" + first_id + "'")), v1::IN_USE));
  const std::string next_id = ValueOrThrow(server.client().UploadModel(next));
  ValueOrThrow(server.client().DeleteModel(Proto("model_id: '" + next_id + "'")));
  EXPECT_EQ(ValueOrThrow(server.client().ListModels()).models_size(), 1);
}

TEST(ModelChange, RefusesWhatCannotBeCarriedOver) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(client.CreateGallery(Proto("gallery: 'lean' weights_only: true")));
  EnrollPeople(client, 1, 1, "lean");
  v1::ActivateModelRequest request;
  request.set_model(TrainSyntheticModel({.method = Method::kEigenfaces}));
  EXPECT_TRUE(FailsWith(client.ActivateModel(request), v1::FACES_NOT_PORTABLE, "lean"));
  request.set_model("nonsense");
  EXPECT_TRUE(FailsWith(client.ActivateModel(request), v1::MODEL_INVALID));
}

}  // namespace

}  // namespace facespace
