// Sources, lists, moves and deletions of stored faces.

#include <random>

#include "tests/galleries/helpers.h"

namespace facespace {
namespace {

using testing::ElementsAre;

TEST(Faces, KeepTheirSourceAndBoxThroughAMoveARestartAndAnImport) {
  TestServer server;
  const std::string path = server.Save("a 1.png", RenderFacePng(1, 1));
  RunCli(server, {"enroll", "Ada", server.directory() / "." / "a 1.png"});
  RunCli(server, {"enroll", "Ada", "--source", "", server.Save("2.png", RenderFacePng(1, 2))});
  ValueOrThrow(EnrollSample(server.client(), "Bo", 2, 1,
                            "source: 'é\\n' source_box { x: 7 width: 8 height: 9 }"));
  RunCli(server, {"face", "move", "Cy", "3"});
  server.Stop();
  server.Start();
  RunCli(server, {"export", server.directory() / "export"});
  RunCli(server, {"--gallery", "copy", "import", server.directory() / "export"});
  for (const char* gallery : {"default", "copy"}) {
    OutputTable faces = RunCli(server, {"--gallery", gallery, "face", "list", "--all"});
    for (auto& columns : faces) columns.erase(columns.begin(), columns.begin() + 2);
    EXPECT_THAT(faces, ElementsAre(ElementsAre(path, "0,0,46,56", "Ada"),
                                   ElementsAre("", "0,0,46,56", "Ada"),
                                   ElementsAre("é\\x0a", "7,0,8,9", "Cy")));
    EXPECT_THAT(ListNames(server.client(), Cat("gallery: '", gallery, "'")),
                testing::UnorderedElementsAre("Ada", "Bo", "Cy"));
  }
  RunCli(server, {"--gallery", "copy", "import", server.directory() / "export"});
  EXPECT_EQ(ListNames(server.client(), "gallery: 'copy'").size(), 3U);
}

TEST(Faces, ADuplicateOnlyFillsInAMissingSource) {
  const TestServer server;
  for (const char* fields : {"", "source: 'first'", "source: 'second'"}) {
    EXPECT_EQ(ValueOrThrow(EnrollSample(server.client(), "Ada", 1, 1, fields)).face_id(), 1);
  }
  EXPECT_EQ(ValueOrThrow(server.client().GetFace(Proto("subject: 'Ada' face_id: 1"))).source(),
            "first");
  EXPECT_TRUE(FailsWith(
      EnrollSample(server.client(), "Ada", 1, 2, Cat("source: '", std::string(4097, 'x'), "'")),
      v1::LIMIT_EXCEEDED, "source"));
}

TEST(Faces, PagesByTokenAndByNumberGiveTheSameList) {
  const TestServer server;
  const Client& client = server.client();
  std::mt19937 random(3);
  ValueOrThrow(client.CreateSubject(Proto("subject: '0'")));
  for (int i = 1; i <= 23; ++i) ValueOrThrow(EnrollSample(client, Cat(1 + random() % 5), i, 1));
  const std::vector<int64_t> expected =
      GetFaceIds(ValueOrThrow(client.ListFaces(Proto("any_subject: true"))));
  ASSERT_EQ(expected.size(), 23U);
  for (const int page_size : {1, 4, 23, 24}) {
    v1::ListFacesRequest by_token = Proto(Cat("any_subject: true page_size: ", page_size));
    v1::ListFacesRequest by_number = by_token;
    std::vector<int64_t> ids;
    do {
      const v1::ListFacesResponse page = ValueOrThrow(client.ListFaces(by_token));
      by_number.set_skip(static_cast<int>(ids.size()));
      EXPECT_EQ(ValueOrThrow(client.ListFaces(by_number)).DebugString(), page.DebugString());
      EXPECT_EQ(page.total_size(), 23);
      ids.append_range(GetFaceIds(page));
      by_token.set_page_token(page.next_page_token());
    } while (!by_token.page_token().empty());
    EXPECT_EQ(ids, expected);
  }
  EXPECT_TRUE(FailsWith(client.ListFaces({}), v1::INVALID_REQUEST, "subject is empty"));
  EXPECT_TRUE(FailsWith(client.ListFaces(Proto("any_subject: true page_token: '1.x'")),
                        v1::INVALID_REQUEST));
}

TEST(Faces, AnIdAloneFindsAFaceOnlyInItsOwnGallery) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(EnrollSample(client, "Ada", 1, 1));
  ValueOrThrow(EnrollSample(client, "Bo", 2, 1, "gallery: 'other'"));
  EXPECT_EQ(ValueOrThrow(client.GetFace(Proto("any_subject: true face_id: 1"))).subject(), "Ada");
  for (const char* id : {"2", "3", "0", "-9223372036854775808", "9223372036854775807"}) {
    const Proto request(Cat("any_subject: true face_id: ", id));
    EXPECT_TRUE(FailsWith(client.GetFace(request), v1::FACE_NOT_FOUND));
    EXPECT_TRUE(FailsWith(client.DeleteFace(request), v1::FACE_NOT_FOUND));
    EXPECT_TRUE(FailsWith(client.MoveFaces(Proto(Cat("into: 'Cy' face_ids: [1, ", id, "]"))),
                          v1::FACE_NOT_FOUND));
  }
  EXPECT_THAT(ListNames(client), ElementsAre("Ada"));
}

TEST(Faces, TheLastOneErasesKeepsOrFailsAsRequested) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 2, 2);
  const auto erase = [&](int face, const char* policy) {
    return client.DeleteFace(
        Proto(Cat("any_subject: true face_id: ", face, " last_face: LAST_FACE_POLICY_", policy)));
  };
  ValueOrThrow(erase(1, "FAIL"));
  EXPECT_TRUE(FailsWith(erase(2, "FAIL"), v1::LAST_FACE));
  ValueOrThrow(erase(2, "KEEP_SUBJECT"));
  ValueOrThrow(erase(3, "UNSPECIFIED"));
  ValueOrThrow(erase(4, "UNSPECIFIED"));
  EXPECT_THAT(ListNames(client), ElementsAre("person 1"));
}

TEST(Faces, AMovedFaceMatchesItsNewSubject) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 3, 2);
  ValueOrThrow(EnrollSample(client, "Ada", 1, 1));  // Face 7, a copy of face 1.
  EXPECT_TRUE(FailsWith(client.MoveFaces(Proto("face_ids: 1 into: 'Bo' require_subject: true")),
                        v1::SUBJECT_NOT_FOUND));
  EXPECT_TRUE(FailsWith(
      client.MoveFaces(Proto("face_ids: [3, 1, 2] into: 'Ada' last_face: LAST_FACE_POLICY_FAIL")),
      v1::LAST_FACE));
  ValueOrThrow(client.MoveFaces(Proto("face_ids: [2, 1, 2, 7] into: 'Ada'")));
  EXPECT_THAT(ListNames(client), ElementsAre("person 2", "person 3", "Ada"));
  EXPECT_THAT(GetFaceIds(ValueOrThrow(client.ListFaces(Proto("subject: 'Ada'")))),
              ElementsAre(2, 7));
  EXPECT_EQ(
      ValueOrThrow(client.Identify(MakeIdentifyRequest(RenderFacePng(1, 2)))).faces(0).subject(),
      "Ada");
}

}  // namespace
}  // namespace facespace
