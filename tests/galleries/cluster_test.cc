// Cluster, SearchFaces and their commands.

#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "core/train/dataset/dataset.h"
#include "tests/galleries/helpers.h"
#include "tests/galleries/pair_counter.h"
#include "tests/service/sface.h"

namespace facespace {
namespace {

// Returns weights close to a direction that depends only on `person`.
v1::Input MakePlantedFace(const v1::ModelInfo& model, int person, int sample) {
  std::mt19937 direction(person);
  std::mt19937 noise(1000 * person + sample);
  std::uniform_real_distribution<float> uniform(-1, 1);
  v1::Input input;
  input.mutable_weights()->set_model_id(model.model_id());
  for (int i = 0; i < model.dimensions(); ++i) {
    const float centre = uniform(direction);
    input.mutable_weights()->add_values(centre + uniform(noise) / 20);
  }
  return input;
}

void EnrollPlantedFace(const Client& client, const std::string& subject, int person, int sample,
                       bool learned) {
  v1::EnrollRequest request;
  request.set_subject(subject);
  request.set_learned(learned);
  request.set_source(Cat(person, "-", sample));
  *request.mutable_input() =
      MakePlantedFace(ValueOrThrow(client.GetStatus()).model(), person, sample);
  ValueOrThrow(client.Enroll(request));
}

TEST(Cluster, GroupsTheItemsOfSeveralMessagesAndReportsEachFailure) {
  const TestServer server;
  const v1::ModelInfo model = ValueOrThrow(server.client().GetStatus()).model();
  EnrollPlantedFace(server.client(), "Ada", 2, 9, /*learned=*/false);
  EnrollPlantedFace(server.client(), "visitor", 3, 9, /*learned=*/true);
  auto stream = server.client().ClusterStream();
  const auto send = [&](const std::vector<int>& people, bool more) {
    v1::ClusterRequest request;
    request.set_more(more);
    for (const int person : people) {
      *request.add_items() =
          person != 0 ? MakePlantedFace(model, person, request.items_size()) : v1::Input();
    }
    stream.Write(request);
    return stream.Read().value_or(v1::ClusterResponse());
  };
  EXPECT_EQ(send({1, 2, 3}, /*more=*/true).groups_size(), 0);
  const v1::ClusterResponse response = send({2, 0, 1, 2}, /*more=*/false);
  ASSERT_EQ(response.failures_size(), 1);
  EXPECT_EQ(response.failures(0).item(), 4);
  std::vector<std::string> groups;
  for (const v1::FaceGroup& group : response.groups()) {
    groups.push_back(Cat(group.subject(), "/", group.learned_as(), ":"));
    for (const v1::ClusteredFace& face : group.faces()) groups.back() += Cat(" ", face.item());
  }
  EXPECT_THAT(groups, testing::ElementsAre("Ada/: 1 3 6", "/: 0 5", "/visitor: 2"));
  EXPECT_EQ(send({1}, /*more=*/false).face_count(), 1);
}

TEST(Cluster, GroupsLearnedSubjectsWhomOneCommandNames) {
  const TestServer server;
  for (int i = 1; i <= 5; ++i)
    EnrollPlantedFace(server.client(), Cat("visitor ", i), 1 + i % 2, i, /*learned=*/true);
  EnrollPlantedFace(server.client(), "member", 3, 1, /*learned=*/false);
  const OutputTable table = RunCli(server, {"cluster", "--stored"});
  ASSERT_EQ(table.size(), 5U);
  EXPECT_THAT(table[2], testing::ElementsAre("2-5", "", "1", "visitor 5"));
  EXPECT_THAT(table[3], testing::ElementsAre("1-2", "", "2", "visitor 2"));
  EXPECT_THAT(server.Cli({"cluster", "--stored", "--name", "1=Ada"}).err,
              testing::HasSubstr("numbers change"));
  RunCli(server, {"cluster", "--stored", "--name", "visitor 3=Ada"});
  EXPECT_THAT(ListNames(server.client()),
              testing::ElementsAre("visitor 2", "visitor 4", "member", "Ada"));
  EXPECT_EQ(FetchSubject(server.client(), "Ada").face_count(), 3);
  EXPECT_FALSE(FetchSubject(server.client(), "Ada").has_expire_time());
}

TEST(Cluster, NamesUnknownEventsTogetherWithLearnedFaces) {
  const TestServer server;
  const std::string frame = server.Save("frame.png", RenderFacePng(1, 1));
  RunCli(server, {"track", "--camera", "door", frame, frame, frame});
  RunCli(server, {"identify", "--learn", frame});
  const std::string event =
      Cat("event ", ValueOrThrow(server.client().ListEvents()).events(0).event_id());
  EXPECT_THAT(RunCli(server, {"cluster", "--stored", "--name", event + "=Ada"}),
              testing::ElementsAre(testing::ElementsAre(frame, testing::_, "1", "Ada"),
                                   testing::ElementsAre(event, testing::_, "1", "Ada")));
  EXPECT_THAT(ListNames(server.client()), testing::ElementsAre("Ada"));
  EXPECT_EQ(ValueOrThrow(server.client().ListEvents(Proto("subject: 'Ada'"))).events_size(), 1);
  EXPECT_THAT(RunCli(server, {"cluster", "--stored"}), testing::IsEmpty());
}

TEST(Cluster, SearchPagesThroughEverySubjectOfOnePerson) {
  const TestServer server;
  const Client& client = server.client();
  for (int i = 1; i <= 7; ++i)
    EnrollPlantedFace(client, Cat("visitor ", i), 1, i, /*learned=*/true);
  for (int person = 1; person <= 6; ++person)
    EnrollPlantedFace(client, Cat(person), person, 0, /*learned=*/false);
  v1::SearchFacesRequest request = Proto("page_size: 3");
  *request.mutable_input() = MakePlantedFace(ValueOrThrow(client.GetStatus()).model(), 1, 99);
  std::vector<int64_t> ids;
  do {
    const v1::SearchFacesResponse page = ValueOrThrow(client.SearchFaces(request));
    ids.append_range(GetFaceIds(page));
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_THAT(ids, testing::UnorderedElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST(Cluster, APhotoLibraryIsGroupedNamedExtendedAndSearched) {
  const TestServer server;
  const auto save = [&](const char* directory, int person, int sample) {
    std::filesystem::create_directories(server.directory() / directory);
    return server.Save(Cat(directory, "/", person, "-", sample, ".png"),
                       RenderFacePng(person, sample));
  };
  const std::string first = save("photos/a", 1, 1);
  const std::string copy = save("photos/b", 1, 1);
  const std::string other = save("photos", 2, 1);
  const std::string photos = server.directory() / "photos";
  const std::string broken = server.Save("broken.png", "\x89PNG");
  const ProcessResult listed = server.Cli({"--json", "cluster", broken, photos, "absent.png"});
  EXPECT_EQ(listed.exit_code, 1);
  std::map<std::string, int> clusters;
  for (const absl::string_view line : absl::StrSplit(listed.out, '\n', absl::SkipEmpty())) {
    const auto json = nlohmann::json::parse(line);
    clusters[json["image"]] = json.value("cluster", 0);
  }
  EXPECT_EQ(clusters, (std::map<std::string, int>{
                          {broken, 0}, {"absent.png", 0}, {first, 1}, {copy, 1}, {other, 2}}));
  EXPECT_EQ(server.Cli({"cluster", photos, "--name", "1=Ada", "--name", "3=Bo"}).exit_code, 1);
  EXPECT_THAT(server.Cli({"cluster", photos, "--name", "absent.png=Ada"}).err,
              testing::HasSubstr("nor one of the images"));
  EXPECT_THAT(ListNames(server.client()), testing::IsEmpty());

  for (int run = 0; run < 2; ++run)
    RunCli(server, {"cluster", photos, "--enroll", "--name", copy + "=Ada"});
  EXPECT_THAT(ListNames(server.client()), testing::UnorderedElementsAre("Ada", "Group 1"));
  EXPECT_FALSE(FetchSubject(server.client(), "Group 1").has_expire_time());
  const std::string later = save("later", 2, 1);
  EXPECT_THAT(RunCli(server, {"cluster", later}),
              testing::ElementsAre(testing::ElementsAre(later, "0,0,46,56", "1", "Group 1")));
  RunCli(server, {"cluster", later, "--name", "1=Bo"});
  EXPECT_THAT(RunCli(server, {"search", later}),
              testing::ElementsAre(testing::ElementsAre(other, "0,0,46,56", "Bo", testing::_)));
}

// The people whom cluster_bench measures.
TEST(Cluster, GroupsLfwWithSFace) {
  REQUIRE_DATA("lfw");
  REQUIRE_DATA("models");
  const Dataset dataset = ValueOrThrow(ReadDataset(GetDataPath("lfw")));
  const std::vector<std::vector<size_t>> people = GroupByLabel(dataset.images);
  std::vector<std::string> arguments = {"cluster", "--face", "central"};
  std::map<std::string, std::string> labels;
  for (size_t person = 1; person < people.size(); person += 2) {
    for (const size_t index : people[person]) {
      arguments.push_back(dataset.images[index].path);
      labels[arguments.back()] = dataset.images[index].label;
    }
  }
  const TestServer server(GetSFaceModel());
  std::map<std::string, std::string> groups;
  for (const auto& columns : RunCli(server, arguments)) groups[columns.at(0)] = columns.at(2);
  PairCounter counter;
  for (const auto& [path, label] : labels) counter.Add(label, groups[path]);
  EXPECT_GE(counter.precision(), 0.99);
  EXPECT_GE(counter.recall(), 0.92);
}

}  // namespace
}  // namespace facespace
