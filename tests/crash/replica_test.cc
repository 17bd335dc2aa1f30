// Two servers on one PostgreSQL database.

#include <gmock/gmock.h>

#include <set>
#include <sstream>
#include <thread>

#include "core/base/file.h"
#include "proto/limits.h"
#include "tests/crash/reference.h"
#include "tests/service/messages.h"
#include "tests/service/test_postgres.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

Caller MakeCaller(const TestServer& server) {
  return std::bind_front(&Link::Call, &server.client().link());
}

ClientOptions MakeOptionsWithoutRetries(const TestServer& server) {
  ClientOptions options = server.options();
  options.attempts = 1;
  return options;
}

void WaitUntilServing(const TestServer& server) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!server.client().GetStatus().ok() && std::chrono::steady_clock::now() < deadline) continue;
  ValueOrThrow(server.client().GetStatus());
}

struct ReplicaPair {
  explicit ReplicaPair(const std::string& model, TestPostgres& postgres = TestPostgres::Shared())
      : url(postgres.CreateDatabase()), a(model, {"--database", url}), b("", {"--database", url}) {}

  TestServer& operator[](size_t index) { return index % 2 == 0 ? a : b; }

  std::string url;
  TestServer a;
  TestServer b;
};

TEST(Replicas, RandomOperationsAgreeWithTheReferenceOnBoth) {
  ReplicaPair pair(GetSmallModel(0));
  std::mt19937 random(9);
  ReferenceState reference;
  for (int round = 0; round < GetRoundCount(60); ++round) {
    // The other replica then replays several commits at once.
    const size_t index = random();
    for (int steps = 1 + static_cast<int>(random() % 12); steps > 0; --steps) {
      const Operation operation = MakeRandomOperation(reference, random);
      const absl::Status status = operation.Run(MakeCaller(pair[index]));
      ASSERT_EQ(GetErrorReason(status), operation.expected_error)
          << operation.method << ": " << status;
      reference = operation.after;
    }
    if (round % 3 == 0) continue;  // So that a write sometimes has to catch up.
    ASSERT_TRUE(ReadServiceState(MakeCaller(pair[index + 1])).IsEquivalentTo(reference)) << round;
  }
}

TEST(Replicas, TheNextCallToTheOtherSeesEachWrite) {
  ReplicaPair pair(GetSmallModel(0));
  EnrollPeople(pair.a.client(), 8, 2);
  const std::string face = RenderFacePng(20, 1);
  const v1::IdentifyRequest query = MakeIdentifyRequest(face, 9);
  const auto expect_same_answers = [&](size_t index, bool enrolled) {
    const v1::IdentifyResponse actual = ValueOrThrow(pair[index + 1].client().Identify(query));
    EXPECT_EQ(actual.faces(0).candidates(0).subject() == "visitor", enrolled);
    EXPECT_EQ(actual.DebugString(),
              ValueOrThrow(pair[index].client().Identify(query)).DebugString());
  };
  std::mt19937 random(10);
  for (int writes = 0; writes < GetRoundCount(1000) && !HasFailure(); writes += 2) {
    const size_t first = random();
    const size_t second = random();
    // A new key needs a new connection, so only one iteration in five tests keys.
    if (writes % 10 != 0) {
      ValueOrThrow(pair[first].client().Enroll(MakeEnrollRequest("visitor", face)));
      expect_same_answers(first, true);
      ValueOrThrow(pair[second].client().DeleteSubject(Proto("subject: 'visitor'")));
      expect_same_answers(second, false);
      continue;
    }
    const auto key =
        ValueOrThrow(pair[first].client().CreateKey(Proto("name: 'k' role: ROLE_RECOGNISE")));
    const auto call = [&](size_t index) {
      return Client({.server = pair[index].options().server, .api_key = key.key()}).GetStatus();
    };
    ValueOrThrow(call(first + 1));
    ValueOrThrow(pair[second].client().RevokeKey(Proto(Cat("key_id: ", key.key_id()))));
    EXPECT_TRUE(FailsWith(call(second + 1), v1::KEY_INVALID));
  }
}

std::set<std::string> ListSubjectNames(const TestServer& server) {
  std::set<std::string> names;
  v1::ListSubjectsRequest request = Proto("page_size: 1000");
  do {
    const v1::ListSubjectsResponse page = ValueOrThrow(server.client().ListSubjects(request));
    for (const v1::Subject& subject : page.subjects()) names.insert(subject.subject());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return names;
}

// Enrols and deletes until stopped. A subject whose last write failed is in neither set.
struct WriteLog {
  void WriteUntilStopped(const std::stop_token& stop, const ClientOptions& options,
                         const std::string& prefix) {
    const Client client(options);
    const std::string face = RenderFacePng(1, 1);
    for (int i = 0; !stop.stop_requested(); ++i) {
      const std::string name = Cat(prefix, " ", i);
      absl::Status status = client.Enroll(MakeEnrollRequest(name, face)).status();
      if (status.ok() && i % 3 == 0) {
        status = client.DeleteSubject(Proto("subject: '" + name + "'")).status();
      }
      if (status.ok()) {
        (i % 3 == 0 ? deleted : enrolled).insert(name);
      } else {
        EXPECT_TRUE(FailsWith(status, v1::SERVER_UNAVAILABLE));
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
    }
  }

  std::set<std::string> enrolled;
  std::set<std::string> deleted;
};

TEST(Replicas, KillingOneOrTheDatabaseLosesNoAcknowledgedWrite) {
  TestPostgres postgres;
  ReplicaPair pair(GetSmallModel(0), postgres);
  std::mt19937 random(11);
  WriteLog write_logs[2];
  for (int round = 0; round < GetRoundCount(8); ++round) {
    SCOPED_TRACE(round);
    {
      std::jthread writers[2];
      for (int i = 0; i < 2; ++i) {
        writers[i] = std::jthread(std::bind_front(&WriteLog::WriteUntilStopped, &write_logs[i]),
                                  MakeOptionsWithoutRetries(pair[i]), Cat(round, "/", i));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50 + random() % 100));
      if (round % 4 < 2) {
        pair[round].Stop(SIGKILL);
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      } else {
        postgres.Stop(round % 2 == 0 ? SIGINT : SIGQUIT);
        postgres.Start();
      }
    }
    if (round % 4 < 2) pair[round].Start();
    WaitUntilServing(pair.a);
    WaitUntilServing(pair.b);
    const std::set<std::string> stored_names = ListSubjectNames(pair.a);
    ASSERT_EQ(stored_names, ListSubjectNames(pair.b));
    for (const WriteLog& write_log : write_logs) {
      ASSERT_TRUE(std::ranges::includes(stored_names, write_log.enrolled));
      for (const std::string& name : write_log.deleted)
        ASSERT_FALSE(stored_names.contains(name)) << name;
    }
  }
  for (const WriteLog& write_log : write_logs) EXPECT_FALSE(write_log.enrolled.empty());
}

TEST(Replicas, OneThatIsCutOffSaysSoAndThenCatchesUp) {
  const std::string url = TestPostgres::Shared().CreateDatabase();
  const TestServer a(GetSmallModel(0), {"--database", url});
  TestPostgres::Ask(url, "CREATE ROLE other SUPERUSER LOGIN");
  TestServer b("", {"--database", url + "&user=other"});
  const Client client(MakeOptionsWithoutRetries(b));
  EnrollPeople(a.client(), 3, 1);
  ASSERT_EQ(ListSubjectNames(b).size(), 3U);

  // First its connections hang, as in a network partition, and then they are refused.
  TestPostgres::Ask(url, "ALTER ROLE other NOLOGIN");
  const std::string backends = " FROM pg_stat_activity WHERE usename = 'other'";
  const auto signal_backends = [pids =
                                    TestPostgres::Ask(url, "SELECT pid" + backends)](int signal) {
    std::istringstream list(pids);
    for (int pid = 0; list >> pid;) kill(pid, signal);
  };
  signal_backends(SIGSTOP);
  EXPECT_TRUE(a.client().DeleteSubject(Proto("subject: 'person 1'")).ok());
  EXPECT_TRUE(FailsWith(client.Identify(MakeIdentifyRequest(RenderFacePng(1, 1))),
                        v1::SERVER_UNAVAILABLE, "database"));
  signal_backends(SIGCONT);
  TestPostgres::Ask(url, "SELECT pg_terminate_backend(pid, 5000)" + backends);
  EXPECT_TRUE(FailsWith(client.ListSubjects(), v1::SERVER_UNAVAILABLE, "database"));
  EXPECT_THAT(b.process().err(), testing::HasSubstr("no answer for 3 s"));

  TestPostgres::Ask(url, "ALTER ROLE other LOGIN");
  WaitUntilServing(b);
  EXPECT_THAT(ListSubjectNames(b), testing::ElementsAre("person 2", "person 3"));
  ValueOrThrow(client.Enroll(MakeEnrollRequest("person 4", RenderFacePng(4, 1))));
}

TEST(Replicas, AModelChangeKeepsWhatTheOtherEnrolsMeanwhile) {
  ReplicaPair pair(GetSmallModel(0));
  EnrollPeople(pair.a.client(), 40, 8);
  WriteLog write_log;
  {
    const std::jthread writer(std::bind_front(&WriteLog::WriteUntilStopped, &write_log),
                              pair.b.options(), "late");
    for (const int model : {1, 0, 1}) {
      v1::ActivateModelRequest request;
      request.set_model(GetSmallModel(model));
      ValueOrThrow(pair.a.client().ActivateModel(request));
    }
  }
  EXPECT_EQ(ListSubjectNames(pair.a).size(), 40 + write_log.enrolled.size());
  const v1::IdentifyRequest query = MakeIdentifyRequest(RenderFacePng(1, 9), 1000);
  const std::string answer = ValueOrThrow(pair.a.client().Identify(query)).DebugString();
  EXPECT_EQ(ValueOrThrow(pair.b.client().Identify(query)).DebugString(), answer);
  pair.b.Stop(SIGKILL);
  pair.b.Start();
  EXPECT_EQ(ValueOrThrow(pair.b.client().Identify(query)).DebugString(), answer);
}

TEST(Replicas, ABackupOrAnExportMovesAStoreFromSqliteAndBack) {
  const TestServer source(GetSmallModel(0));
  EnrollPeople(source.client(), 5, 2);
  const std::string key = source.OptionsWithNewKey(v1::ROLE_ENROL).api_key;
  const auto ranking = [](const TestServer& server) {
    return ValueOrThrow(server.client().Identify(MakeIdentifyRequest(RenderFacePng(2, 8), 5)))
        .faces(0)
        .DebugString();
  };
  const std::string backup = source.directory() / "backup";
  const std::string exported = source.directory() / "export";
  ASSERT_EQ(source.Cli({"backup", backup}).exit_code, 0);
  ASSERT_EQ(source.Cli({"export", exported}).exit_code, 0);

  ReplicaPair pair(GetSmallModel(1));
  ASSERT_EQ(pair.a.Cli({"import", exported}).exit_code, 0);
  EXPECT_EQ(ranking(pair.b), ranking(source));

  ValueOrThrow(pair.a.client().DeleteSubject(Proto("subject: 'person 2'")));
  const auto restore = [&](const std::string& file, const std::string& flag) {
    return RunProgram({"facespace-server", "restore", file, "--database", pair.url, flag});
  };
  EXPECT_THAT(restore(backup, "--overwrite=false").err, testing::HasSubstr("--overwrite"));
  const std::string whole = ValueOrThrow(ReadFile(backup, kMaxModelBytes));
  EXPECT_EQ(restore(source.Save("cut", whole.substr(0, whole.size() - 9)), "--overwrite").exit_code,
            1);
  EXPECT_EQ(ListSubjectNames(pair.b).size(), 4U);
  EXPECT_EQ(restore(backup, "--overwrite").exit_code, 0);
  EXPECT_EQ(ranking(pair.b), ranking(source));
  ValueOrThrow(Client({.server = pair.a.options().server, .api_key = key}).ListSubjects());

  const std::string again = source.directory() / "again";
  ASSERT_EQ(pair.a.Cli({"backup", again}).exit_code, 0);
  EXPECT_EQ(std::filesystem::file_size(again), whole.size());
  ValueOrThrow(pair.b.client().Enroll(MakeEnrollRequest("new", RenderFacePng(7, 1))));
}

TEST(Replicas, TheDocumentedStepsTakeADeletedNameOutOfPostgresFiles) {
  TestPostgres postgres;
  const std::string url = postgres.CreateDatabase();
  const TestServer server(GetSmallModel(0), {"--database", url});
  const auto on_disk = [&] {
    return RunProgram({"/bin/grep", "-rl", "Rumpelstiltskin", postgres.cluster()}).out;
  };
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("Rumpelstiltskin", RenderFacePng(1, 1))));
  TestPostgres::Ask(url, "ANALYZE");
  ValueOrThrow(server.client().DeleteSubject(Proto("subject: 'Rumpelstiltskin'")));
  EXPECT_NE(on_disk(), "");
  for (const char* step : {"ALTER SYSTEM SET wal_recycle = off", "SELECT pg_reload_conf()",
                           "VACUUM FULL", "SELECT pg_switch_wal()", "CHECKPOINT"}) {
    TestPostgres::Ask(url, step);
  }
  EXPECT_EQ(on_disk(), "");
}

TEST(Replicas, ABadUrlIsRefusedWithoutShowingItsPassword) {
  const TempDir directory;
  for (const std::string& url : {std::string("postgresql://me:sesame%zz@/db"),
                                 "postgresql://me:sesame@/db?host=" + directory.path().string()}) {
    const ProcessResult result =
        RunProgram({"facespace-server", "--data", directory.path(), "--database", url},
                   {{"FACESPACE_LISTEN", "127.0.0.1:0"}, {"FACESPACE_HTTP_LISTEN", "127.0.0.1:0"}});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.err, testing::HasSubstr("database"));
    EXPECT_THAT(result.err, testing::Not(testing::HasSubstr("sesame")));
  }
}

}  // namespace
}  // namespace facespace
