// The retention of learned subjects, and expiry times.

#include <ctime>

#include "core/base/file.h"
#include "tests/galleries/helpers.h"
#include "tests/service/test_postgres.h"

namespace facespace {
namespace {

constexpr int64_t kDaySeconds = int64_t{24} * 60 * 60;

std::string MakeVisitorFields(int64_t days_ago) {
  return Cat("learned: true last_learn_time: ", std::time(nullptr) - days_ago * kDaySeconds);
}

bool IsOnDisk(const TestServer& server, std::string_view text) {
  return std::ranges::any_of(
      std::filesystem::directory_iterator(server.data()), [&](const auto& file) {
        return ReadFile(file.path(), size_t{1} << 30).value_or("").contains(text);
      });
}

TEST(Expiry, AVisitorExpiresFromTheirLastSightingUntilTheyAreNamed) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(EnrollSample(client, "visitor", 1, 1, MakeVisitorFields(20)));
  const v1::Subject before = FetchSubject(client, "visitor");
  EXPECT_EQ(before.expire_time(), before.last_learn_time() + 30 * kDaySeconds);

  v1::IdentifyRequest sighting = MakeIdentifyRequest(RenderFacePng(1, 1));
  EXPECT_EQ(ValueOrThrow(client.Identify(sighting)).faces(0).learned_as(), "visitor");
  EXPECT_EQ(FetchSubject(client, "visitor").expire_time(), before.expire_time());
  sighting.set_learn(true);
  const int64_t revision = ValueOrThrow(client.Identify(sighting)).revision();
  EXPECT_GE(FetchSubject(client, "visitor").expire_time(), before.expire_time() + 20 * kDaySeconds);
  EXPECT_EQ(ValueOrThrow(client.Identify(sighting)).revision(), revision);

  const std::string path = server.Save("new.png", RenderFacePng(2, 1));
  RunCli(server, {"identify", "--learn", path});
  EXPECT_TRUE(FetchSubject(client, "Unknown person 1").has_expire_time());
  RunCli(server, {"rename", "Unknown person 1", "Ada"});
  EXPECT_FALSE(FetchSubject(client, "Ada").has_expire_time());
  EXPECT_EQ(RunCli(server, {"face", "list", "Ada"}).at(0).at(2), path);
  RunCli(server, {"merge", "Ada", "visitor"});
  EXPECT_FALSE(FetchSubject(client, "visitor").has_expire_time());
}

TEST(Expiry, AShorterRetentionErasesOlderVisitorsFromTheFiles) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(EnrollSample(client, "Rumpelstiltskin", 1, 1,
                            MakeVisitorFields(20) + " source: 'straw.png'"));
  ValueOrThrow(EnrollSample(client, "recent", 2, 1, MakeVisitorFields(2)));
  ValueOrThrow(EnrollSample(client, "exempt", 3, 1, MakeVisitorFields(20) + " expire_time: 0"));
  ASSERT_TRUE(IsOnDisk(server, "straw.png"));
  RunCli(server, {"gallery", "set", "default", "--keep-learned", "7d"});
  EXPECT_TRUE(WaitUntil(
      [&] { return !IsOnDisk(server, "Rumpelstiltskin") && !IsOnDisk(server, "straw.png"); }));
  EXPECT_THAT(ListNames(client), testing::ElementsAre("recent", "exempt"));
  EXPECT_EQ(RunCli(server, {"audit"}).back().at(2), "ExpireSubject");
}

TEST(Expiry, AnExpiredSubjectLeavesEveryReplicaOnce) {
  const std::string url = TestPostgres::Shared().CreateDatabase();
  const TestServer first(GetTestModel(), {"--database", url});
  const TestServer second("", {"--database", url});
  const std::string path = first.Save("1.png", RenderFacePng(1, 1));
  RunCli(first, {"enroll", "guest", "--expire", "2999-01-01T00:00:00Z", path});
  RunCli(first, {"enroll", "member", "--expire", "1h", first.Save("2.png", RenderFacePng(2, 1))});
  EXPECT_EQ(RunCli(second, {"subject", "guest"}).at(0).back(), "expires 2999-01-01T00:00:00Z");
  EXPECT_EQ(RunCli(second, {"subject", "member", "--expire", "never"}).at(0).back(), "1 face");
  // On a loaded machine, the time may pass before the request arrives.
  ASSERT_TRUE(WaitUntil([&] {
    return second.client()
        .UpdateSubject(Proto(Cat("subject: 'guest' expire_time: ", std::time(nullptr) + 1)))
        .ok();
  }));
  EXPECT_TRUE(WaitUntil([&] { return ListNames(first.client()).size() == 1; }));
  EXPECT_THAT(ListNames(second.client()), testing::ElementsAre("member"));
  EXPECT_EQ(TestPostgres::Ask(url, "SELECT face FROM facespace.origins"), "2\n");
  EXPECT_THAT(RunCli(first, {"audit"}),
              testing::Contains(testing::Contains("ExpireSubject")).Times(1));
}

TEST(Expiry, AnImportKeepsRetentionAndTimes) {
  const TestServer server;
  const Client& client = server.client();
  ValueOrThrow(EnrollSample(client, "visitor", 1, 1, MakeVisitorFields(3)));
  ValueOrThrow(EnrollSample(client, "exempt", 2, 1, "learned: true expire_time: 0"));
  ValueOrThrow(EnrollSample(client, "guest", 3, 1, "expire_time: 99999999999"));
  RunCli(server,
         {"gallery", "set", "default", "--keep-events", "forever", "--keep-learned", "100h"});
  RunCli(server, {"gallery", "set", "default", "--no-event-crops"});
  RunCli(server, {"export", server.directory() / "export"});
  RunCli(server, {"--gallery", "copy", "import", server.directory() / "export"});
  for (const char* name : {"visitor", "exempt", "guest"}) {
    EXPECT_EQ(RunCli(server, {"--gallery", "copy", "subject", name}),
              RunCli(server, {"subject", name}));
  }
  EXPECT_THAT(
      RunCli(server, {"gallery", "list"}),
      testing::Each(testing::IsSupersetOf({"events forever, no event crops", "learned 100h"})));
}

TEST(Expiry, InvalidTimesAndPeriodsAreRefused) {
  const TestServer server;
  const Client& client = server.client();
  for (const char* time : {"-1", "86400", "1800000000000"}) {
    EXPECT_TRUE(FailsWith(EnrollSample(client, "Ada", 1, 1, Cat("expire_time: ", time)),
                          v1::INVALID_REQUEST, "expire_time"));
  }
  for (const char* fields :
       {"retention { event_seconds: -1 }", "retention { learned_seconds: 9999999999 }",
        "weights_only: true retention { keep_event_crops: true }"}) {
    EXPECT_TRUE(
        FailsWith(client.CreateGallery(Proto(Cat("gallery: 'g' ", fields))), v1::INVALID_REQUEST));
  }
  for (const char* period : {"30", "0", "0d", "1h2d", "1d12h", ""}) {
    EXPECT_THAT(server.Cli({"gallery", "set", "default", "--keep-events", period}).err,
                testing::HasSubstr("--keep-events"));
  }
  EXPECT_THAT(server.Cli({"subject", "Ada", "--create", "--expire", "2001-01-01"}).err,
              testing::HasSubstr("in the past"));
  EXPECT_EQ(ValueOrThrow(client.ListAudit()).entries_size(), 0);
}

}  // namespace
}  // namespace facespace
