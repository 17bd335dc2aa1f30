// The command `facespace`, as scripts use it.

#include <gmock/gmock.h>

#include <future>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/base/file.h"
#include "proto/limits.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

std::vector<nlohmann::json> ParseJsonLines(const ProcessResult& result) {
  std::vector<nlohmann::json> objects;
  std::istringstream lines(result.out);
  for (std::string line; std::getline(lines, line);) objects.push_back(nlohmann::json::parse(line));
  return objects;
}

std::string GetRanking(const TestServer& server, const std::string& gallery = "") {
  std::string text;
  const auto response = ValueOrThrow(
      server.client().Identify(MakeIdentifyRequest(RenderFacePng(2, 9), 100, gallery)));
  for (v1::Candidate candidate : response.faces(0).candidates()) {
    candidate.clear_face_id();
    text += candidate.DebugString();
  }
  return text;
}

TEST(Command, PrintsALineAnImageInOrderAndGoesOnAfterABadOne) {
  const TestServer server;
  const std::vector<std::string> images = {
      server.Save("a \"1\".png", RenderFacePng(1, 1)), server.Save("empty.png", ""),
      server.directory() / "absent", server.Save("b.png", RenderFacePng(1, 2))};
  for (std::vector<std::string> command :
       std::vector<std::vector<std::string>>{{"enroll", "Ada"},
                                             {"identify", "--top-k", "1"},
                                             {"verify", "Ada"},
                                             {"score"},
                                             {"project"}}) {
    SCOPED_TRACE(command[0]);
    command.insert(command.begin(), "--json");
    command.append_range(images);
    const ProcessResult result = server.Cli(command);
    EXPECT_EQ(result.exit_code, 1);
    const std::vector<nlohmann::json> lines = ParseJsonLines(result);
    ASSERT_EQ(lines.size(), images.size());
    for (size_t i = 0; i < images.size(); ++i) {
      EXPECT_EQ(lines[i]["image"], images[i]);
      EXPECT_EQ(lines[i].contains("error"), i == 1 || i == 2);
    }
    EXPECT_EQ(lines[1]["reason"], "IMAGE_EMPTY");
  }
  EXPECT_EQ(
      ParseJsonLines(server.Cli({"--json", "compare", images[0], images[0]})).at(0)["verdict"],
      "VERDICT_MATCH");
  EXPECT_EQ(ParseJsonLines(server.Cli({"subjects", "--json"})).at(0)["faceCount"], 2);
  EXPECT_THAT(server.Cli({"identify", images[0]}).out, testing::HasSubstr(": Ada (score"));
  EXPECT_EQ(ParseJsonLines(server.Cli({"--json", "track", images[0], images[3]})).size(), 2);
}

TEST(Command, NamesAWrongKeyAndAnAbsentServer) {
  TestServer server;
  const ProcessResult wrong =
      server.Cli({"--key-file", server.Save("key", "wrong\r\n"), "subjects"});
  EXPECT_EQ(wrong.exit_code, 1);
  EXPECT_THAT(wrong.err, testing::HasSubstr("the key is wrong"));
  server.Stop();
  EXPECT_THAT(server.Cli({"subjects"}).err,
              testing::HasSubstr("cannot reach a server at 127.0.0.1"));
}

TEST(Command, EnrollFromCanRunAgain) {
  const TestServer server;
  for (int i = 0; i < 6; ++i)
    server.Save(Cat("people/p", i / 2, "/", i, ".png"), RenderFacePng(i / 2, i));
  server.Save("people/p0/Thumbs.db", "stray");
  const std::string people = server.directory() / "people";
  EXPECT_THAT(server.Cli({"enroll", "--from", people}).err, testing::HasSubstr("Enrolled 6 faces"));
  const ProcessResult again = server.Cli({"enroll", "--from", people});
  EXPECT_EQ(again.exit_code, 0);
  EXPECT_THAT(again.err, testing::HasSubstr("6 were there already"));
}

TEST(Command, BacksUpAndRestoresButNeverOverwritesUnasked) {
  TestServer server;
  EnrollPeople(server.client(), 5, 2);
  const ClientOptions key = server.OptionsWithNewKey(v1::ROLE_ENROL);
  const std::string before = GetRanking(server);
  const std::string backup = server.directory() / "backup";
  ASSERT_EQ(server.Cli({"backup", backup}).exit_code, 0);
  ValueOrThrow(server.client().DeleteSubject(Proto("subject: 'person 2'")));
  const auto restore = [&](const std::string& file, const std::string& flag) {
    return RunProgram({"facespace-server", "restore", file, "--data", server.data(), flag});
  };
  EXPECT_THAT(restore(backup, "--overwrite").err, testing::HasSubstr("in use"));
  server.Stop();
  EXPECT_THAT(restore(backup, "--overwrite=false").err, testing::HasSubstr("--overwrite"));
  const std::string whole = ValueOrThrow(ReadFile(backup, kMaxModelBytes));
  EXPECT_EQ(restore(server.Save("cut", whole.substr(0, whole.size() - 9)), "--overwrite").exit_code,
            1);
  server.Start();
  EXPECT_EQ(ValueOrThrow(server.client().ListSubjects()).subjects_size(), 4);
  server.Stop();
  EXPECT_EQ(restore(backup, "--overwrite").exit_code, 0);
  server.Start();
  EXPECT_EQ(GetRanking(server), before);
  ValueOrThrow(Client({.server = server.options().server, .api_key = key.api_key}).ListSubjects());
}

TEST(Command, MovesAGalleryWithItsModelAndKeepsLearnedFacesUnknown) {
  const TestServer source;
  EnrollPeople(source.client(), 5, 2, "staff");
  source.Cli({"--gallery", "staff", "subject", "person 1", "--set", "desk=4"});
  const std::string impostor = source.Save("stranger.png", RenderFacePng(70, 1));
  source.Cli({"--gallery", "staff", "identify", "--learn", impostor});
  const std::string file = source.directory() / "export";
  ASSERT_EQ(source.Cli({"--gallery", "staff", "export", file}).exit_code, 0);

  const TestServer target(TrainSyntheticModel({.method = Method::kEigenfaces}));
  EXPECT_THAT(target.Cli({"import", file}).out, testing::HasSubstr("Added 11 of"));
  EXPECT_THAT(target.Cli({"import", file}).out, testing::HasSubstr("Added 0 of"));
  EXPECT_EQ(GetRanking(target, "staff"), GetRanking(source, "staff"));
  EXPECT_THAT(target.Cli({"--gallery", "staff", "identify", impostor}).out,
              testing::HasSubstr("unknown, learned as Unknown person 1"));
}

TEST(Command, ExportsCropsThatTrain) {
  const TestServer server;
  EnrollPeople(server.client(), 4, 3);
  ValueOrThrow(server.client().UpdateSubject(Proto("subject: 'person 1' new_subject: '../up'")));
  const std::filesystem::path crops = server.directory() / "crops";
  EXPECT_THAT(server.Cli({"export", "--crops", crops}).out,
              testing::HasSubstr("12 crops of 4 subjects"));
  EXPECT_FALSE(std::filesystem::exists(server.directory() / "up"));
  const std::string model = server.directory() / "own.model";
  ASSERT_EQ(RunProgram({"facespace-model", "train", crops, "--out", model}).exit_code, 0);
  EXPECT_EQ(server.Cli({"model", "activate", model}).exit_code, 0);
}

TEST(Command, EnrollFromAListKeepsNamesakesApartAcrossRuns) {
  const TestServer server;
  for (int i = 1; i <= 3; ++i) server.Save(Cat(i, ".png"), RenderFacePng(i, 1));
  const auto enroll = [&](const std::string& rows) {
    return server.Cli({"enroll", "--subject-column", "Full Name", "--from",
                       server.Save("list.csv", "Photo,Staff No,Full Name\n" + rows)});
  };
  const ProcessResult first = enroll("1.png,17,Jo Li\n,18,Ada\n2.png,19,Bob\n");
  EXPECT_EQ(first.exit_code, 0);
  EXPECT_THAT(first.err, testing::HasSubstr("2 subjects in \"Full Name\""));
  EXPECT_THAT(first.err, testing::HasSubstr("line 3 has no image for Ada"));
  const ProcessResult second = enroll("3.png,20,Jo Li\n");
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_THAT(second.err, testing::HasSubstr("may be another person"));
  EXPECT_EQ(server.Cli({"subjects"}).out, "Jo Li\t1 face\tStaff No=17\nBob\t1 face\tStaff No=19\n");
}

TEST(Command, TrackReadsEveryFrameOfAPipeAndOtherCommandsRefuseOne) {
  const TestServer server;
  const std::string stream =
      server.Save("stream", RenderFacePng(1, 1) + RenderFacePng(1, 2) + RenderFacePng(1, 3));
  const auto run_on_pipe = [&](const std::string& command) {
    return RunProgram({"/bin/sh", "-c", R"(cat "$0" | "$1" --json "$2" -)", stream,
                       GetProgramPath("facespace"), command},
                      {{"FACESPACE_SERVER", server.options().server},
                       {"FACESPACE_API_KEY", server.options().api_key}});
  };
  const ProcessResult tracked = run_on_pipe("track");
  EXPECT_EQ(tracked.exit_code, 0) << tracked.err;
  ASSERT_EQ(ParseJsonLines(tracked).size(), 3U);
  EXPECT_EQ(ParseJsonLines(tracked)[2]["image"], "-#3");
  const ProcessResult identified = run_on_pipe("identify");
  EXPECT_EQ(identified.exit_code, 1);
  EXPECT_THAT(identified.out, testing::HasSubstr("several images"));
}

TEST(Command, StreamsTimeOutOnAStoppedServerButNotWhileIdle) {
  TestServer server;
  ClientOptions options = server.options();
  options.deadline = std::chrono::seconds(1);
  const Client client(options);
  v1::TrackRequest frame;
  frame.mutable_input()->set_image(RenderFacePng(1, 1));
  auto stream = client.Track();
  auto first_response = std::async(std::launch::async, [&] { return stream.Read(); });
  EXPECT_EQ(first_response.wait_for(2 * options.deadline), std::future_status::timeout);
  EXPECT_TRUE(stream.Write(frame));
  ASSERT_TRUE(first_response.get());

  server.process().Signal(SIGSTOP);
  const std::string image = server.Save("frame.png", frame.input().image());
  for (const char* command : {"track", "backup"}) {
    const std::string path = command == std::string_view("track") ? image : image + ".backup";
    EXPECT_THAT(server.Cli({"--timeout", "0.3", command, path}).err,
                testing::HasSubstr("DEADLINE_PASSED"));
  }
  stream.Write(frame);
  EXPECT_FALSE(stream.Read());
  EXPECT_TRUE(FailsWith(stream.Finish(), v1::DEADLINE_PASSED));
  server.process().Signal(SIGCONT);
}

TEST(Command, AnEmptyGalleryCreatesNoKey) {
  const TestServer server;
  for (const std::vector<std::string>& command :
       std::vector<std::vector<std::string>>{{"--gallery", "", "key", "create", "door"},
                                             {"key", "create", "door", "--gallery", ""},
                                             {"key", "create", "door", "--gallery", "{}"},
                                             {"--key-file", "", "key", "create", "door"}}) {
    EXPECT_NE(server.Cli(command).exit_code, 0) << testing::PrintToString(command);
  }
  const ProcessResult result =
      RunProgram({"facespace", "--server", server.options().server, "key", "create", "door"},
                 {{"FACESPACE_GALLERY", ""}, {"FACESPACE_API_KEY", server.options().api_key}});
  EXPECT_THAT(result.err, testing::HasSubstr("is empty"));
  EXPECT_EQ(ValueOrThrow(server.client().ListKeys()).keys_size(), 0);
  EXPECT_EQ(server.Cli({"--gallery", "default", "key", "create", "door"}).exit_code, 0);
  EXPECT_FALSE(ValueOrThrow(server.client().ListKeys()).keys(0).all_galleries());
}

}  // namespace

}  // namespace facespace
