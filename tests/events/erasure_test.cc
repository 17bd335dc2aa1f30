// Deleted and expired events leave no bytes in the data directory.

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "tests/events/support/test_camera.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

bool IsOnDisk(const TestServer& server, const std::string& bytes) {
  return std::ranges::any_of(std::filesystem::directory_iterator(server.data()),
                             [&](const auto& file) {
                               return ReadFile(file.path(), 1 << 30).value_or("").contains(bytes);
                             });
}

// Returns a part of the crop of each event, oldest first.
std::vector<std::string> ReadCropMarkers(const TestServer& server,
                                         const std::string& gallery = "") {
  std::vector<std::string> markers;
  const std::string scope = Cat("gallery: '", gallery, "' ");
  for (const v1::Event& event : ListAllEvents(server.client(), Proto(scope))) {
    const v1::Event whole =
        ValueOrThrow(server.client().GetEvent(Proto(Cat(scope, "event_id: ", event.event_id()))));
    markers.push_back(whole.crop().substr(200, 24));
    EXPECT_TRUE(IsOnDisk(server, markers.back()));
  }
  return markers;
}

TEST(EventErasure, ADeleteErasesTheEventsBeforeItReturns) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 4);
  ValueOrThrow(client.CreateGallery(Proto("gallery: 'other'")));
  EXPECT_FALSE(std::filesystem::exists(server.data() / "events.db"));
  RecordVisits(client, "door", {1, 2, 40, 41});
  RecordVisits(client, "camera of the other gallery", {42}, "other");
  const std::vector<std::string> markers = ReadCropMarkers(server);
  const std::string other_marker = ReadCropMarkers(server, "other").at(0);
  EXPECT_EQ(std::filesystem::status(server.data() / "events.db").permissions(),
            std::filesystem::perms(0600));

  // The subject is still in view, and the end of that track must not bring them back.
  TestCamera camera(client, "door");
  camera.ShowPerson(1);
  ValueOrThrow(client.DeleteSubject(Proto("subject: 'person 1'")));
  EXPECT_FALSE(IsOnDisk(server, markers.at(0)));
  camera.Finish();
  EXPECT_FALSE(IsOnDisk(server, markers.at(0)));

  ValueOrThrow(
      client.DismissEvents(Proto(Cat("event_ids: ", ListAllEvents(client).at(1).event_id()))));
  EXPECT_FALSE(IsOnDisk(server, markers.at(2)));
  ValueOrThrow(client.DeleteGallery(Proto("gallery: 'other'")));
  EXPECT_FALSE(IsOnDisk(server, other_marker) || IsOnDisk(server, "camera of the other gallery"));
  EXPECT_TRUE(IsOnDisk(server, markers.at(1)) && IsOnDisk(server, markers.at(3)));
  ValueOrThrow(client.DeleteGallery(Proto("gallery: 'default' force: true")));
  EXPECT_FALSE(IsOnDisk(server, markers.at(1)) || IsOnDisk(server, markers.at(3)));
  RecordVisits(client, "door", {43});
  EXPECT_EQ(ListAllEvents(client).size(), 1);
}

TEST(EventErasure, AStartCompletesWhatACrashInterrupted) {
  TestServer server;
  EnrollPeople(server.client(), 6, 4);
  // More than one transaction may delete.
  RecordVisits(server.client(), "door", std::vector(1100, 1));
  RecordVisits(server.client(), "door", {2, 4});
  const std::string marker =
      ValueOrThrow(server.client().GetEvent(
                       Proto(Cat("event_id: ", ListAllEvents(server.client()).at(0).event_id()))))
          .crop()
          .substr(200, 24);
  server.Stop();
  // As if the server had died after the galleries' commits, before the events followed.
  std::filesystem::rename(server.data() / "events.db", server.directory() / "events.db");
  server.Start();
  ValueOrThrow(server.client().DeleteSubject(Proto("subject: 'person 1'")));
  ValueOrThrow(server.client().MergeSubjects(Proto("subject: 'person 2' into: 'person 3'")));
  ValueOrThrow(server.client().MergeSubjects(Proto("subject: 'person 3' into: 'person 5'")));
  server.Stop(SIGKILL);
  std::filesystem::rename(server.directory() / "events.db", server.data() / "events.db");
  ValueOrThrow(WriteFileAtomically(server.data() / "events.db-wal", ""));
  server.Start();
  EXPECT_THAT(GetEventSubjects(ListAllEvents(server.client())),
              testing::ElementsAre("person 5", "person 4"));
  EXPECT_FALSE(ReadFile(server.data() / "events.db", 1 << 30)->contains(marker));
}

TEST(EventErasure, ARestoreOfAnEarlierStateErasesTheEvents) {
  TestServer server;
  const std::string backup = server.directory() / "backup";
  const auto restore = [&] {
    server.Stop();
    ASSERT_EQ(
        RunProgram({"facespace-server", "restore", backup, "--overwrite", "--data", server.data()})
            .exit_code,
        0);
    server.Start();
  };
  EnrollPeople(server.client(), 6, 4);
  RecordVisits(server.client(), "door", {1, 40});
  ASSERT_EQ(server.Cli({"backup", backup}).exit_code, 0);
  const std::string marker = ReadCropMarkers(server).at(1);
  EXPECT_FALSE(ReadFile(backup, 1 << 30)->contains(marker));
  restore();
  EXPECT_EQ(ListAllEvents(server.client()).size(), 2);

  // After the restore, this subject's id is free for someone else.
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("late", RenderFacePng(7, 1))));
  RecordVisits(server.client(), "door", {7});
  restore();
  EXPECT_THAT(ListAllEvents(server.client()), testing::IsEmpty());
  EXPECT_FALSE(IsOnDisk(server, marker));
}

TEST(EventErasure, ADamagedEventStoreFailsOnlyWhatNeedsIt) {
  TestServer server;
  EnrollPeople(server.client(), 6, 4);
  server.Stop();
  ValueOrThrow(WriteFileAtomically(server.data() / "events.db", std::string(4096, 'x')));
  server.Start();
  RecordVisits(server.client(), "", {1});
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("new", RenderFacePng(7, 1))));
  EXPECT_TRUE(FailsWith(server.client().ListEvents(), v1::STORAGE_FAILED, "event store"));
  EXPECT_TRUE(FailsWith(server.client().DeleteSubject(Proto("subject: 'new'")), v1::STORAGE_FAILED,
                        "its events stay"));
  EXPECT_ANY_THROW(RecordVisits(server.client(), "door", {1}));
}

TEST(EventErasure, AGallerySetsItsRetentionAndMayKeepNoCrops) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(client.CreateGallery(Proto("gallery: 'brief'")));
  ValueOrThrow(
      client.CreateGallery(Proto("gallery: 'cropless' retention { keep_event_crops: false }")));
  RecordVisits(client, "door", {40});
  RecordVisits(client, "camera of the brief gallery", {41}, "brief");
  RecordVisits(client, "door", {42}, "cropless");
  EXPECT_FALSE(ListAllEvents(client, Proto("gallery: 'cropless'")).at(0).has_crop());
  EXPECT_FALSE(IsOnDisk(server, RenderFacePng(42, 1).substr(200, 24)));

  const std::string marker = ReadCropMarkers(server, "brief").at(0);
  ValueOrThrow(client.UpdateGallery(Proto("gallery: 'brief' retention { event_seconds: 1 }")));
  WaitUntil([&] {
    return !IsOnDisk(server, marker) && !IsOnDisk(server, "camera of the brief gallery");
  });
  EXPECT_THAT(ListAllEvents(client, Proto("gallery: 'brief'")), testing::IsEmpty());
  EXPECT_EQ(ReadCropMarkers(server).size(), 1);
}

}  // namespace
}  // namespace facespace
