// Webhooks and MQTT, against a real HTTP server and a real Mosquitto.

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "server/notify/url.h"
#include "server/notify/webhook_client.h"
#include "tests/events/support/test_broker.h"
#include "tests/events/support/test_camera.h"
#include "tests/events/support/test_receiver.h"
#include "tests/service/messages.h"
#include "tests/service/test_postgres.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

v1::CreateWebhookResponse AddWebhook(const TestServer& server, const std::string& url,
                                     const std::string& filter = "") {
  return ValueOrThrow(server.client().CreateWebhook(Proto(Cat("url: '", url, "' ", filter))));
}

// Waits until both receivers have had every stored event.
void WaitForAllDeliveries(const Client& client, const TestReceiver& receiver,
                          const TestBroker& broker) {
  std::set<int64_t> expected;
  for (const v1::Event& event : ListAllEvents(client)) expected.insert(event.event_id());
  WaitUntil([&] {
    std::set<int64_t> posted;
    std::set<int64_t> published;
    for (const v1::Event& event : receiver.GetEvents()) posted.insert(event.event_id());
    for (const nlohmann::json& event : broker.ReadEvents()) {
      published.insert(std::stoll(event.at("eventId").get<std::string>()));
    }
    return posted == expected && published == expected;
  });
}

size_t CountRetainedWith(const TestBroker& broker, const std::string& text) {
  return std::ranges::count_if(broker.ReadRetainedMessages(),
                               [&](const auto& message) { return message.second.contains(text); });
}

TEST(WebhookSignature, MatchesOpenssl) {
  // printf 'id.1.{}' | openssl dgst -sha256 -hmac key -binary | base64
  EXPECT_EQ(notify::ComputeWebhookSignature("key", "id", 1, "{}"),
            "v1,5PVmP2AfJGwnp9flV+flrzfukNWA9zyUdqvI+IQalVs=");
}

TEST(Webhooks, AreSignedFilteredAndUnaffectedByASilentReceiver) {
  TestServer server;
  EnrollPeople(server.client(), 6, 4);
  RecordVisits(server.client(), "door", {6});
  const SilentListener silent;
  const TestReceiver all;
  const TestReceiver filtered;
  AddWebhook(server, Cat("http://127.0.0.1:", silent.port()));
  const ProcessResult created = server.Cli({"webhook", "create", all.url()});
  AddWebhook(server, filtered.url(),
             "camera: 'door' verdict: VERDICT_UNKNOWN trigger: EVENT_TRIGGER_END");
  RecordVisits(server.client(), "garden", {1, 40});
  RecordVisits(server.client(), "door", {2, 41});
  WaitUntil([&] { return all.GetEvents().size() >= 4 && !filtered.GetEvents().empty(); });
  EXPECT_THAT(GetEventSubjects(all.GetEvents()),
              testing::ElementsAre("person 1", "unknown", "person 2", "unknown"));
  EXPECT_EQ(filtered.GetEvents().at(0).event_id(), all.GetEvents().at(3).event_id());
  EXPECT_TRUE(filtered.GetEvents().at(0).ended());

  ASSERT_THAT(created.out, testing::StartsWith("whsec_"));
  std::string key;
  ASSERT_TRUE(absl::Base64Unescape(created.out.substr(6), &key));
  std::set<std::string> ids;
  for (const ReceivedWebhook& webhook : all.GetWebhooks()) {
    EXPECT_TRUE(ids.insert(webhook.id).second);
    EXPECT_EQ(webhook.signature, notify::ComputeWebhookSignature(
                                     key, webhook.id, std::stoll(webhook.timestamp), webhook.body));
  }
  EXPECT_EQ(server.Stop().exit_code, 0);
}

TEST(Webhooks, RetryInOrderAndNeverSendAnErasedEvent) {
  TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 6, 4);
  TestReceiver receiver;
  receiver.SetStatus(500);
  const std::string url = "http://user:hunter2@" + receiver.url().substr(7);
  const int64_t id = AddWebhook(server, url).webhook_id();
  RecordVisits(client, "door", {1, 2, 3});
  const auto get_state = [&] { return ValueOrThrow(client.ListWebhooks()).webhooks().at(0); };
  WaitUntil([&] { return get_state().failure_count() > 0; });
  EXPECT_THAT(get_state().last_error(), testing::HasSubstr("500"));
  ValueOrThrow(client.DeleteSubject(Proto("subject: 'person 1'")));
  ValueOrThrow(client.MergeSubjects(Proto("subject: 'person 2' into: 'person 4'")));
  // One attempt may have been under way.
  WaitUntil(
      [&, count = get_state().failure_count()] { return get_state().failure_count() > count + 1; });
  receiver.SetStatus(200);
  WaitUntil([&] { return receiver.GetEvents().size() >= 2 && get_state().failure_count() == 0; });
  EXPECT_THAT(GetEventSubjects(receiver.GetEvents()), testing::ElementsAre("person 4", "person 3"));
  EXPECT_THAT(server.Cli({"webhook", "list"}).out + server.process().err(),
              testing::Not(testing::HasSubstr("hunter2")));

  EXPECT_EQ(server.Cli({"webhook", "delete", Cat(id)}).exit_code, 0);
  EXPECT_TRUE(
      FailsWith(client.DeleteWebhook(Proto(Cat("webhook_id: ", id))), v1::WEBHOOK_NOT_FOUND));
}

TEST(NotificationUrls, AreParsedOrRefusedWithoutQuotingThePassword) {
  for (const char* url : {"", "localhost/hook", "ftp://u:hunter2@localhost/", "http://",
                          "http://u:hunter2@localhost/\r\nA: b"}) {
    const absl::Status status = notify::ValidateWebhookUrl(url);
    EXPECT_TRUE(FailsWith(status, v1::INVALID_REQUEST)) << url;
    EXPECT_FALSE(status.ToString().contains("hunter2"));
  }
  for (const char* url : {"localhost", "http://localhost", "mqtt://u:hunter2/x@localhost",
                          "mqtt://u:hunter2@localhost/a/+", "mqtt://localhost?x=1",
                          "mqtt://u:hunter2@localhost:99999"}) {
    const absl::Status status = notify::ParseMqttUrl(url).status();
    EXPECT_TRUE(FailsWith(status, v1::INVALID_REQUEST, "--mqtt")) << url;
    EXPECT_FALSE(status.ToString().contains("hunter2"));
  }
  const auto address =
      ValueOrThrow(notify::ParseMqttUrl("mqtts://a%20b:c%40d@[::1]/site?discovery=ha"));
  EXPECT_THAT(address, testing::FieldsAre("::1", 8883, true, "a b", "c@d", "site", "ha"));
}

TEST(Mqtt, AnnouncesEntitiesAndErasesThemAcrossAnOutageAndACrash) {
  TestBroker broker;
  TestServer server(GetTestModel(), {"--mqtt", broker.url(), "--log-level", "debug"});
  EnrollPeople(server.client(), 6, 4);
  RecordVisits(server.client(), "door/+#", {1, 2, 3, 40});
  WaitUntil([&] { return broker.ReadEvents().size() >= 4; });
  EXPECT_EQ(broker.ReadEvents()[0].at("event_type"), "match");
  EXPECT_EQ(broker.ReadEvents()[0].at("subject"), "person 1");
  EXPECT_EQ(broker.ReadEvents()[3].at("event_type"), "unknown");
  const auto retained = broker.ReadRetainedMessages();
  EXPECT_EQ(retained.at("facespace/status"), "online");
  const auto camera =
      nlohmann::json::parse(retained.at("homeassistant/event/facespace/camera_1/config"));
  EXPECT_EQ(camera.at("state_topic"), "facespace/cameras/1/event");
  EXPECT_EQ(camera.at("device").at("name"), "door/+#");
  const auto sensor =
      nlohmann::json::parse(retained.at("homeassistant/sensor/facespace/subject_2/config"));
  EXPECT_EQ(nlohmann::json::parse(retained.at(sensor.at("state_topic"))).at("subject"), "person 2");

  ValueOrThrow(server.client().DeleteSubject(Proto("subject: 'person 1'")));
  ValueOrThrow(server.client().UpdateSubject(Proto("subject: 'person 3' new_subject: 'renamed'")));
  WaitUntil([&] {
    return CountRetainedWith(broker, "person 1") + CountRetainedWith(broker, "person 3") == 0;
  });
  broker.Kill();
  ValueOrThrow(server.client().DeleteSubject(Proto("subject: 'person 2'")));
  WaitUntil([&] { return server.process().err().contains("cannot publish to the MQTT broker"); });
  EXPECT_THAT(server.Stop(SIGKILL).err, testing::Not(testing::HasSubstr("s3cret")));
  broker.Start();
  EXPECT_EQ(CountRetainedWith(broker, "person 2"), 2);
  server.Start();
  WaitUntil([&] { return CountRetainedWith(broker, "person") == 0; });
  EXPECT_EQ(CountRetainedWith(broker, "renamed"), 2);
  EXPECT_EQ(server.Stop().exit_code, 0);
  WaitUntil([&] { return broker.ReadRetainedMessages().at("facespace/status") == "offline"; });
}

TEST(Mqtt, AWrongPasswordIsLoggedByItsCause) {
  const TestBroker broker;
  TestServer server(GetTestModel(), {"--mqtt", "mqtt://test:hunter2" +
                                                   broker.url().substr(broker.url().find('@'))});
  WaitUntil([&] { return server.process().err().contains("not authorised"); });
  EXPECT_THAT(server.process().err(), testing::Not(testing::HasSubstr("hunter2")));
}

TEST(Deliveries, SurviveTheDeathOfTheCameraTheBrokerTheReceiverAndTheServer) {
  TestBroker broker;
  TestReceiver receiver;
  TestServer server(GetTestModel(), {"--mqtt", broker.url()});
  EnrollPeople(server.client(), 6, 4);
  AddWebhook(server, receiver.url());
  const auto start_camera = [&](int person) {
    std::vector<std::string> command = {"facespace", "--server", server.options().server,
                                        "track",     "--camera", "door",
                                        "--fps",     "10"};
    command.insert(command.end(), 1000, server.Save(Cat(person, ".png"), RenderFacePng(person, 1)));
    return std::make_unique<Process>(command, std::map<std::string, std::string>{
                                                  {"FACESPACE_API_KEY", server.options().api_key}});
  };
  const auto wait_for_events = [&](size_t count, bool has_ended) {
    WaitUntil([&] {
      const std::vector<v1::Event> events = ListAllEvents(server.client());
      return events.size() == count &&
             (!has_ended || std::ranges::all_of(events, &v1::Event::ended));
    });
  };

  auto camera = start_camera(1);
  wait_for_events(1, /*has_ended=*/false);
  camera->Signal(SIGKILL);
  wait_for_events(1, /*has_ended=*/true);
  WaitForAllDeliveries(server.client(), receiver, broker);

  broker.Kill();
  RecordVisits(server.client(), "door", {2, 40});
  broker.Start();
  WaitForAllDeliveries(server.client(), receiver, broker);

  receiver.Stop();
  RecordVisits(server.client(), "door", {3, 41});
  receiver.Start();
  WaitForAllDeliveries(server.client(), receiver, broker);

  // The server dies with undelivered events, one of which is still open.
  broker.Kill();
  receiver.Stop();
  RecordVisits(server.client(), "door", {4});
  camera = start_camera(5);
  wait_for_events(7, /*has_ended=*/false);
  server.Stop(SIGKILL);
  broker.Start();
  receiver.Start();
  server.Start();
  wait_for_events(7, /*has_ended=*/true);
  WaitForAllDeliveries(server.client(), receiver, broker);
  EXPECT_FALSE(ValueOrThrow(server.client().ListCameras()).cameras(0).connected());
}

TEST(Deliveries, PassFromOneReplicaToAnother) {
  const TestBroker broker;
  const TestReceiver receiver;
  const std::vector<std::string> flags = {"--database", TestPostgres::Shared().CreateDatabase(),
                                          "--mqtt", broker.url()};
  TestServer first(GetTestModel(), flags);
  EnrollPeople(first.client(), 6, 4);
  AddWebhook(first, receiver.url());
  RecordVisits(first.client(), "door", {1});
  WaitForAllDeliveries(first.client(), receiver, broker);

  const TestServer second("", flags);
  Process follower(
      {"facespace", "--server", first.options().server, "events", "--follow", "--since", "1h"},
      {{"FACESPACE_API_KEY", first.options().api_key}});
  WaitUntil([&] { return follower.out().contains("person 1"); });
  RecordVisits(second.client(), "garden", {2, 40});
  EXPECT_EQ(ListAllEvents(first.client()).size(), 3);
  WaitUntil([&] { return follower.out().contains("person 2"); });
  WaitForAllDeliveries(first.client(), receiver, broker);
  EXPECT_EQ(receiver.GetEvents().size(), 3);  // Only one replica sends.

  first.Stop(SIGKILL);
  RecordVisits(second.client(), "garden", {3});
  WaitForAllDeliveries(second.client(), receiver, broker);
  ValueOrThrow(second.client().DeleteSubject(Proto("subject: 'person 1'")));
  WaitUntil([&] { return CountRetainedWith(broker, "person 1") == 0; });
  EXPECT_EQ(ListAllEvents(second.client()).size(), 3);
}

}  // namespace
}  // namespace facespace
