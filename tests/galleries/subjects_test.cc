// Subjects without faces, names in any case, and enrolment into what must exist.

#include <cstring>

#include "tests/galleries/helpers.h"

namespace facespace {
namespace {

TEST(Subjects, OneWithoutFacesMatchesNothingAndChangesNoThreshold) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 2);
  ValueOrThrow(EnrollSample(client, "visitor", 9, 1, "learned: true"));
  const auto identify = [&] {
    return ValueOrThrow(client.Identify(MakeIdentifyRequest(RenderFacePng(1, 3), 100)))
        .faces(0)
        .DebugString();
  };
  const std::string expected = identify();
  for (int i = 0; i < 40; ++i) ValueOrThrow(client.CreateSubject(Proto(Cat("subject: '", i, "'"))));
  EXPECT_EQ(identify(), expected);
  v1::VerifyRequest claim = Proto("subject: '0'");
  claim.mutable_input()->set_image(RenderFacePng(1, 1));
  EXPECT_EQ(ValueOrThrow(client.Verify(claim)).verdict(), v1::VERDICT_UNKNOWN);
  ValueOrThrow(client.ReviewGallery());
  EXPECT_TRUE(FailsWith(client.CreateSubject(Proto("subject: '0'")), v1::SUBJECT_EXISTS));
}

TEST(Subjects, CaseIsIgnoredOnlyOnRequest) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(client.CreateSubject(Proto("subject: 'Zoë'")));
  EXPECT_TRUE(FailsWith(client.GetSubject(Proto("subject: 'ZOË'")), v1::SUBJECT_NOT_FOUND));
  EXPECT_TRUE(FailsWith(client.GetSubject(Proto("subject: 'ZOE' ignore_case: true")),
                        v1::SUBJECT_NOT_FOUND));
  EXPECT_TRUE(FailsWith(client.CreateSubject(Proto("subject: 'zoë' ignore_case: true")),
                        v1::SUBJECT_EXISTS));
  EXPECT_EQ(ValueOrThrow(EnrollSample(client, "ZOË", 1, 1, "ignore_case: true")).subject(), "Zoë");
  EXPECT_EQ(ValueOrThrow(EnrollSample(client, "ZOË", 2, 1)).subject(), "ZOË");
  ValueOrThrow(client.DeleteSubject(Proto("subject: 'ZOË' ignore_case: true")));
  ValueOrThrow(client.UpdateSubject(Proto("subject: 'ZOË' new_subject: 'zoë' ignore_case: true")));
  EXPECT_THAT(ListNames(client), testing::ElementsAre("zoë"));
}

TEST(Subjects, ARenameMergesOnlyOnRequest) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(EnrollSample(client, "Ada", 1, 1));
  ValueOrThrow(EnrollSample(client, "Al", 1, 2, "metadata { key: 'a' value: '1' }"));
  EXPECT_TRUE(FailsWith(client.UpdateSubject(Proto("subject: 'Al' new_subject: 'Ada'")),
                        v1::SUBJECT_EXISTS));
  ValueOrThrow(client.UpdateSubject(
      Proto("subject: 'Al' new_subject: 'Ada' merge: true set_metadata { key: 'b' value: '2' }")));
  EXPECT_THAT(RunCli(server, {"subjects"}),
              testing::ElementsAre(testing::ElementsAre("Ada", "2 faces", "a=1", "b=2")));
}

TEST(Subjects, EnrolmentCanRequireTheGalleryAndTheSubject) {
  const TestServer server;
  const Client& client = server.client();
  const std::string existing = " mode: ENROLL_MODE_EXISTING_SUBJECT";
  EXPECT_TRUE(FailsWith(EnrollSample(client, "Ada", 1, 1, "gallery: 'g' require_gallery: true"),
                        v1::GALLERY_NOT_FOUND));
  EXPECT_TRUE(FailsWith(EnrollSample(client, "Ada", 1, 1, "gallery: 'g'" + existing),
                        v1::GALLERY_NOT_FOUND));
  EXPECT_TRUE(FailsWith(EnrollSample(client, "Ada", 1, 1, existing), v1::SUBJECT_NOT_FOUND));
  EXPECT_EQ(ValueOrThrow(client.ListGalleries()).galleries_size(), 1);
  RunCli(server, {"subject", "Ada", "--create"});
  ValueOrThrow(EnrollSample(client, "Ada", 1, 1, existing));
}

TEST(Subjects, SearchFoldsLettersQuotesAndSurroundingSpace) {
  const TestServer server;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Łukasz", "lukasz"},       {"Yıldız", "YILDIZ"},
      {"O’Connor", "o\\'connor"}, {"Strauß", " strauss\u00a0"},
      {"Søren", "soren "},        {"İpek", "ipek"},
      {"Σωκράτης", "ΣΩΚΡΑΤΗΣ"},   {"Nguyen", "Nguyễn"},
      {"李小龙", "小龙"},         {"김민수", "민수"}};
  for (const auto& [name, search] : cases) {
    ValueOrThrow(server.client().CreateSubject(Proto(Cat("subject: '", name, "'"))));
  }
  for (const auto& [name, search] : cases) {
    EXPECT_THAT(ListNames(server.client(), Cat("search: '", search, "'")),
                testing::ElementsAre(name));
  }
}

TEST(Subjects, RecycleBinsAndSnapshotsAreNotPeople) {
  const TestServer server;
  for (const char* directory :
       {"Ada", "#recycle", "#snapshot", "@Recycle", "Ada/#recycle", "#1 fan"}) {
    std::filesystem::create_directories(server.directory() / "people" / directory);
    server.Save(Cat("people/", directory, "/1.png"),
                RenderFacePng(1, static_cast<int>(std::strlen(directory))));
  }
  RunCli(server, {"enroll", "--from", server.directory() / "people"});
  EXPECT_THAT(ListNames(server.client()), testing::UnorderedElementsAre("Ada", "#1 fan"));
  EXPECT_EQ(FetchSubject(server.client(), "Ada").face_count(), 1);
}

}  // namespace
}  // namespace facespace
