// Recording, listing, watching and reviewing events.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "tests/events/support/test_camera.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Returns the first response with events, or the first of all if `request` has no cursor.
v1::WatchEventsResponse WatchOnce(const Client& client, const v1::WatchEventsRequest& request) {
  v1::WatchEventsResponse result;
  const absl::Status status = client.WatchEvents(request, [&](const auto& response) {
    result = response;
    const bool is_done = request.cursor().empty() || !response.events().empty();
    return is_done ? absl::CancelledError() : absl::OkStatus();
  });
  if (!absl::IsCancelled(status)) ValueOrThrow(status);
  return result;
}

std::vector<int64_t> GetEventIds(const std::vector<v1::Event>& events) {
  std::vector<int64_t> ids;
  ids.reserve(events.size());
  for (const v1::Event& event : events) ids.push_back(event.event_id());
  return ids;
}

TEST(Events, EachTrackOfANamedCameraBecomesOneEvent) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 4);
  ValueOrThrow(client.Identify(MakeIdentifyRequest(RenderFacePng(1, 1))));
  RecordVisits(client, "", {1});
  EXPECT_THAT(ListAllEvents(client), IsEmpty());

  const Client recognizer(server.OptionsWithNewKey(v1::ROLE_RECOGNISE));
  TestCamera camera(recognizer, "door");
  for (const int person : {3, 40, 1}) {
    camera.ShowPerson(person);
    for (int frame = 0; frame < 9; ++frame) camera.SendFrame(RenderFacePng(person, 1));
  }
  camera.SendFrame("not an image");
  camera.Finish();

  const std::vector<v1::Event> events = ListAllEvents(client);
  ASSERT_THAT(GetEventSubjects(events), ElementsAre("person 3", "unknown", "person 1"));
  for (const v1::Event& event : events) {
    EXPECT_EQ(event.camera(), "door");
    EXPECT_EQ(event.verdict(), event.has_subject() ? v1::VERDICT_MATCH : v1::VERDICT_UNKNOWN);
    EXPECT_EQ(event.has_score(), event.has_subject());
    EXPECT_TRUE(event.ended());
    EXPECT_GT(event.end_time(), event.start_time());
    EXPECT_NEAR(event.end_stream_seconds() - event.start_stream_seconds(), 0.9, 1e-6);
  }
  const v1::Event whole =
      ValueOrThrow(client.GetEvent(Proto(Cat("event_id: ", events[0].event_id()))));
  EXPECT_EQ(ValueOrThrow(client.Identify(MakeIdentifyRequest(whole.crop()))).faces(0).subject(),
            "person 3");

  const v1::Camera state = ValueOrThrow(client.ListCameras()).cameras().at(0);
  EXPECT_FALSE(state.connected());
  EXPECT_NE(state.error(), "");
  EXPECT_EQ(state.last_event().subject(), "person 1");
  const auto last_seen = ValueOrThrow(
      client.ListLastSeen(Proto("subjects: ['person 1', 'person 2', 'nobody', 'person 3']")));
  EXPECT_THAT(GetEventIds({last_seen.events().begin(), last_seen.events().end()}),
              ElementsAre(events[2].event_id(), events[0].event_id()));
  EXPECT_THAT(ValueOrThrow(client.GetMetrics()).text(),
              testing::HasSubstr("facespace_events_total{verdict=\"match\"} 2"));
}

TEST(Events, AnUnknownTrackThatMatchesLaterStaysOneEvent) {
  const TestServer server;
  const Client& client = server.client();
  v1::WatchEventsRequest request;
  request.set_cursor(WatchOnce(client, request).cursor());
  TestCamera camera(client, "door");
  camera.ShowPerson(2);
  // No further frame comes, so the server's own timer gives the verdict.
  const v1::WatchEventsResponse unknown = WatchOnce(client, request);
  EXPECT_EQ(unknown.events(0).verdict(), v1::VERDICT_UNKNOWN);
  EXPECT_TRUE(ValueOrThrow(client.ListCameras()).cameras(0).connected());
  EXPECT_TRUE(FailsWith(client.DeleteCamera(Proto("camera: 'door'")), v1::IN_USE));

  EnrollPeople(client, 6, 4);
  while (!camera.SendFrame(RenderFacePng(2, 1)).faces(0).has_subject()) continue;
  request.set_cursor(unknown.cursor());
  const v1::Event match = WatchOnce(client, request).events(0);
  EXPECT_EQ(match.subject(), "person 2");
  EXPECT_EQ(match.event_id(), unknown.events(0).event_id());

  request.set_trigger(v1::EVENT_TRIGGER_END);
  EXPECT_EQ(WatchOnce(client, request).events(0).event_id(), match.event_id());
  camera.SendFrame(RenderFacePng(2, 1));
  camera.Finish();
  EXPECT_THAT(GetEventSubjects(ListAllEvents(client)), ElementsAre("person 2"));

  ValueOrThrow(client.DeleteCamera(Proto("camera: 'door'")));
  EXPECT_THAT(ListAllEvents(client), IsEmpty());
  EXPECT_TRUE(FailsWith(client.DeleteCamera(Proto("camera: 'door'")), v1::CAMERA_NOT_FOUND));
}

TEST(Events, RandomFiltersAgreeWithAReferenceAfterRenamesMergesAndDeletes) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 4);
  EnrollPeople(client, 6, 4, "other");
  std::mt19937 random(16);
  for (int visit = 0; visit < 60; ++visit) {
    RecordVisits(client, Cat("camera ", random() % 3), {1 + static_cast<int>(random() % 8)},
                 visit % 6 == 0 ? "other" : "");
  }
  std::vector<v1::Event> reference = ListAllEvents(client);
  ASSERT_EQ(reference.size(), 50);
  ValueOrThrow(client.UpdateSubject(Proto("subject: 'person 1' new_subject: 'renamed'")));
  ValueOrThrow(client.MergeSubjects(Proto("subject: 'person 2' into: 'person 3'")));
  ValueOrThrow(client.DeleteSubject(Proto("subject: 'person 4'")));
  EXPECT_GT(
      std::erase_if(reference, [](const auto& event) { return event.subject() == "person 4"; }), 0);
  for (v1::Event& event : reference) {
    if (event.subject() == "person 1") event.set_subject("renamed");
    if (event.subject() == "person 2") event.set_subject("person 3");
  }
  EXPECT_EQ(GetEventSubjects(ListAllEvents(client)), GetEventSubjects(reference));

  const auto pick_time = [&] { return reference[random() % reference.size()].start_time(); };
  for (int round = 0; round < 200; ++round) {
    v1::ListEventsRequest request;
    request.set_page_size(1 + static_cast<int>(random() % 20));
    if (random() % 2 == 0) request.set_camera(Cat("camera ", random() % 4));
    if (random() % 3 == 0) request.set_subject(random() % 2 == 0 ? "renamed" : "person 3");
    request.set_verdict(static_cast<v1::Verdict>(random() % 3));
    if (random() % 3 == 0) request.set_since(pick_time());
    if (random() % 3 == 0) request.set_until(pick_time());
    std::vector<v1::Event> expected = reference;
    std::erase_if(expected, [&](const v1::Event& event) {
      return (!request.camera().empty() && event.camera() != request.camera()) ||
             (!request.subject().empty() && event.subject() != request.subject()) ||
             (request.verdict() != v1::VERDICT_UNSPECIFIED &&
              event.verdict() != request.verdict()) ||
             event.start_time() < request.since() ||
             (request.has_until() && event.start_time() >= request.until());
    });
    ASSERT_EQ(GetEventIds(ListAllEvents(client, request)), GetEventIds(expected))
        << request.ShortDebugString();
    std::vector<v1::Event> newest_first;
    do {
      const v1::ListEventsResponse page = ValueOrThrow(client.ListEvents(request));
      newest_first.append_range(page.events());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    std::ranges::reverse(newest_first);
    ASSERT_EQ(GetEventIds(newest_first), GetEventIds(expected)) << request.ShortDebugString();
  }
}

TEST(Events, AWatchResumesAfterARestartAndOverJson) {
  TestServer server;
  EnrollPeople(server.client(), 6, 4);
  RecordVisits(server.client(), "door", {1});
  const std::string cursor = ValueOrThrow(server.client().ListEvents()).cursor();
  RecordVisits(server.client(), "garden", {2});
  RecordVisits(server.client(), "door", {40, 3});
  server.Stop(SIGKILL);
  server.Start();

  const auto response = WatchOnce(
      server.client(), Proto(Cat("camera: 'door' verdict: VERDICT_MATCH cursor: '", cursor, "'")));
  ASSERT_EQ(response.events_size(), 1);
  EXPECT_EQ(response.events(0).subject(), "person 3");
  EXPECT_EQ(WatchOnce(server.client(), Proto("cursor: '0'")).events_size(), 4);

  Process poll({"/usr/bin/curl", "-s", "--noproxy", "*", "-X", "POST", "-H",
                "Authorization: Bearer " + server.options().api_key,
                server.http_url() + "/v1/WatchEvents?cursor=" + response.cursor()});
  RecordVisits(server.client(), "door", {5});
  const auto json = nlohmann::json::parse(poll.Wait().out);
  ASSERT_EQ(json.at("events").size(), 1);
  EXPECT_EQ(json["events"][0].at("subject"), "person 5");
}

TEST(Events, UnknownFacesCanBeNamedDismissedAndErased) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 4);
  RecordVisits(client, "door", {40, 40, 41, 42});
  const std::vector<int64_t> ids = GetEventIds(ListAllEvents(client));
  ASSERT_EQ(ids.size(), 4);
  EXPECT_TRUE(
      FailsWith(client.NameEvents(Proto("event_ids: 1 subject: 'x'")), v1::EVENT_NOT_FOUND));
  EXPECT_TRUE(FailsWith(
      client.NameEvents(Proto(Cat("event_ids: ", ids[0], " subject: 'x' enroll_count: 0"))),
      v1::SUBJECT_NOT_FOUND));
  const auto named = ValueOrThrow(
      client.NameEvents(Proto(Cat("event_ids: [", ids[0], ",", ids[1], "] subject: 'visitor'"))));
  EXPECT_EQ(named.event_count(), 2);
  EXPECT_EQ(named.face_ids_size(), 1);  // The two crops are equal.
  ValueOrThrow(client.DismissEvents(Proto(Cat("event_ids: ", ids[2]))));
  ValueOrThrow(client.DismissEvents(Proto(Cat("event_ids: ", ids[3], " erase: true"))));
  RecordVisits(client, "door", {40});

  const std::vector<v1::Event> events = ListAllEvents(client);
  ASSERT_THAT(GetEventSubjects(events), ElementsAre("visitor", "visitor", "unknown", "visitor"));
  EXPECT_TRUE(events[0].named_manually());
  EXPECT_FALSE(events[3].named_manually());
  EXPECT_TRUE(events[2].dismissed());
  EXPECT_EQ(ValueOrThrow(client.GetEvent(Proto(Cat("event_id: ", ids[2])))).crop(), "");
}

TEST(Events, ClusterGroupsTheUnknownOnesAlsoAfterAChangeOfModel) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 4);
  RecordVisits(client, "door", {40, 1, 41, 40, 42, 43});
  const std::vector<int64_t> ids = GetEventIds(ListAllEvents(client));
  ValueOrThrow(client.DismissEvents(Proto(Cat("event_ids: ", ids.at(4)))));
  ValueOrThrow(client.NameEvents(Proto(Cat("event_ids: ", ids.at(5), " subject: 'visitor'"))));
  const auto cluster_events = [&] {
    v1::ClusterResponse response;
    const v1::ClusterRequest request = Proto("include_events: true");
    ValueOrThrow(client.link().Call("Cluster", request, response));
    std::vector<std::vector<int64_t>> groups;
    for (const v1::FaceGroup& group : response.groups()) {
      groups.emplace_back();
      for (const v1::ClusteredFace& face : group.faces()) groups.back().push_back(face.event_id());
    }
    return groups;
  };
  const auto expected = ElementsAre(ElementsAre(ids[3], ids[0]), ElementsAre(ids[2]));
  EXPECT_THAT(cluster_events(), expected);
  v1::ActivateModelRequest activation;
  activation.set_model(TrainSyntheticModel({.method = Method::kFisherfaces}));
  ValueOrThrow(client.ActivateModel(activation));
  EXPECT_THAT(cluster_events(), expected);
}

TEST(Events, AKeyReachesOnlyItsOwnGallerysEvents) {
  const TestServer server;
  EnrollPeople(server.client(), 6, 4, "mine");
  RecordVisits(server.client(), "door", {40});
  RecordVisits(server.client(), "door", {1}, "mine");
  const std::string id = Cat(ListAllEvents(server.client()).at(0).event_id());
  const Client client(server.OptionsWithNewKey(v1::ROLE_ADMIN, {"mine"}));
  EXPECT_TRUE(
      FailsWith(client.GetEvent(Proto("gallery: 'mine' event_id: " + id)), v1::EVENT_NOT_FOUND));
  EXPECT_TRUE(FailsWith(client.NameEvents(Proto("gallery: 'mine' subject: 'x' event_ids: " + id)),
                        v1::EVENT_NOT_FOUND));
  ValueOrThrow(client.DismissEvents(Proto("gallery: 'mine' erase: true event_ids: " + id)));
  const auto response = WatchOnce(client, Proto("gallery: 'mine' cursor: '0'"));
  ASSERT_EQ(response.events_size(), 1);
  EXPECT_EQ(response.events(0).subject(), "person 1");
  ValueOrThrow(client.DeleteCamera(Proto("gallery: 'mine' camera: 'door'")));
  EXPECT_EQ(ListAllEvents(server.client()).size(), 1);
}

TEST(Events, BadRequestsNameTheirCause) {
  const TestServer server;
  const Client& client = server.client();
  EXPECT_TRUE(FailsWith(client.ListEvents(Proto("since: nan")), v1::INVALID_REQUEST, "since"));
  EXPECT_TRUE(
      FailsWith(client.ListEvents(Proto("verdict: VERDICT_NOT_A_FACE")), v1::INVALID_REQUEST));
  EXPECT_TRUE(FailsWith(client.ListEvents(Proto("subject: 'x'")), v1::SUBJECT_NOT_FOUND));
  EXPECT_TRUE(
      FailsWith(client.WatchEvents(Proto("cursor: 'x'"), nullptr), v1::INVALID_REQUEST, "cursor"));
  EXPECT_THAT([&] { RecordVisits(client, std::string(257, 'x'), {1}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("camera's name")));

  auto stream = client.Track();
  v1::TrackRequest frame;
  for (int camera = 0; camera < 256; ++camera) {
    frame.set_camera(Cat(camera));
    ASSERT_TRUE(stream.Write(frame) && stream.Read());
  }
  RecordVisits(client, "0", {1});
  EXPECT_THAT([&] { RecordVisits(client, "new", {1}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("256 cameras")));
}

TEST(EventsCommand, PrintsFiltersAndWritesSafeCsv) {
  const TestServer server;
  EnrollPeople(server.client(), 6, 4);
  ValueOrThrow(server.client().UpdateSubject(Proto("subject: 'person 2' new_subject: '=1+1,x'")));
  ASSERT_EQ(server.Cli({"track", "--camera", "@door", server.Save("a.png", RenderFacePng(2, 1))})
                .exit_code,
            0);
  RecordVisits(server.client(), "garden\n", {40});
  const std::string time = "[0-9-]{10}T[0-9:+-]{14}";
  EXPECT_THAT(server.Cli({"events", "--since", "1d"}).out,
              testing::MatchesRegex(Cat("@door\t", time, "\t", time, "\tmatch\t=1\\+1,x\n",
                                        "garden\\\\x0[aA]\t", time, "\t", time, "\tunknown\n")));
  EXPECT_THAT(
      server.Cli({"events", "--csv", "--verdict", "match", "--crops", server.directory() / "crops"})
          .out,
      testing::MatchesRegex(Cat("camera,start,end,verdict,subject,score,event_id\n'@door,", time,
                                ",", time, ",match,\"'=1\\+1,x\",[0-9.]+,[0-9]+\n")));
  EXPECT_TRUE(std::filesystem::exists(server.directory() / "crops" /
                                      Cat(ListAllEvents(server.client())[0].event_id(), ".png")));
  for (const char* past :
       {"yesterday", "2h", "2020-01-31", "2020-01-31T08:00", "2020-01-31T08:00:00Z"}) {
    EXPECT_EQ(std::ranges::count(server.Cli({"events", "--since", past}).out, '\n'), 2) << past;
    EXPECT_EQ(server.Cli({"events", "--until", past}).out, "") << past;
  }
  EXPECT_THAT(server.Cli({"events", "--since", "soon"}).err, testing::HasSubstr("is not a time"));
}

TEST(EventsCommand, FollowsAcrossARestart) {
  TestServer server;
  EnrollPeople(server.client(), 6, 4);
  RecordVisits(server.client(), "door", {1});
  Process follower(
      {"facespace", "--server", server.options().server, "events", "--follow", "--since", "1h"},
      {{"FACESPACE_API_KEY", server.options().api_key}});
  WaitUntil([&] { return follower.out().contains("person 1"); });
  RecordVisits(server.client(), "door", {2});
  WaitUntil([&] { return follower.out().contains("person 2"); });
  server.ReusePorts();
  EXPECT_EQ(server.Stop().exit_code, 0);
  server.Start();
  RecordVisits(server.client(), "door", {3});
  WaitUntil([&] { return follower.out().contains("person 3"); });
  EXPECT_EQ(std::ranges::count(follower.out(), '\n'), 3);
}

}  // namespace
}  // namespace facespace
