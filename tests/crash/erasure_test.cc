// Searches the bytes of the data directory for deleted data.

#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <thread>
#include <unordered_set>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "proto/limits.h"
#include "tests/crash/reference.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr size_t kMarkerBytes = 12;
using Markers = std::unordered_set<std::string>;

std::string MakeRandomToken(std::mt19937& random) {
  std::string token(kMarkerBytes, ' ');
  for (char& letter : token) letter = static_cast<char>('a' + random() % 26);
  return token;
}

// Counts the `markers` that occur in some file of `directory`.
size_t CountOnDisk(const std::filesystem::path& directory, const Markers& markers) {
  const std::unordered_set<std::string_view> marker_set(markers.begin(), markers.end());
  std::vector<bool> may_start(1 << 24);
  const auto start_of = [](const char* bytes) {
    return (bytes[0] & 255) << 16 | (bytes[1] & 255) << 8 | (bytes[2] & 255);
  };
  for (const std::string& marker : markers) may_start[start_of(marker.data())] = true;
  Markers found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    const std::string bytes = ReadFile(entry.path(), kMaxModelBytes).value_or("");
    for (size_t i = 0; i + kMarkerBytes <= bytes.size(); ++i) {
      const std::string_view window(&bytes[i], kMarkerBytes);
      if (may_start[start_of(&bytes[i])] && marker_set.contains(window)) found.emplace(window);
    }
  }
  return found.size();
}

// Subjects with one face each, whose names, metadata and images are random and of varied sizes.
std::vector<v1::EnrollRequest> MakeRandomSubjects(int count) {
  std::mt19937 random(7);
  std::vector<v1::EnrollRequest> subjects(count);
  for (v1::EnrollRequest& request : subjects) {
    request = Proto("max_face_distance: inf");
    request.set_subject(MakeRandomToken(random) + std::string(random() % 200, '.'));
    (*request.mutable_metadata())["note"] =
        MakeRandomToken(random) + std::string(random() % 900, '.');
    v1::Pixels& pixels = *request.mutable_input()->mutable_pixels();
    pixels.set_width(static_cast<int>(random() % 50 == 0 ? 400 : 16 + random() % 16));
    pixels.set_height(48);
    pixels.mutable_data()->resize(static_cast<size_t>(pixels.width()) * pixels.height());
    for (char& pixel : *pixels.mutable_data()) pixel = static_cast<char>(random());
  }
  return subjects;
}

Markers GetMarkers(const Client& client, const v1::EnrollRequest& subject, int64_t face_id) {
  v1::GetFaceRequest request;
  request.set_subject(subject.subject());
  request.set_face_id(face_id);
  const v1::Face face = ValueOrThrow(client.GetFace(request));
  return {subject.subject().substr(0, kMarkerBytes),
          subject.metadata().at("note").substr(0, kMarkerBytes),
          face.crop().substr(face.crop().size() / 2, kMarkerBytes),
          std::string(reinterpret_cast<const char*>(face.weights().values().data()), kMarkerBytes)};
}

TEST(Erasure, NoFileHoldsWhatWasDeletedEvenDuringBackups) {
  const TestServer server(GetSmallModel(0));
  const Client& client = server.client();
  const std::vector<v1::EnrollRequest> subjects = MakeRandomSubjects(1500);
  v1::EnrollBatch batch;
  batch.mutable_items()->Add(subjects.begin(), subjects.end());
  ValueOrThrow(client.EnrollBatch(batch));
  std::vector<Markers> markers(subjects.size());
  std::vector<size_t> deleted_indices;
  Markers deleted_markers;
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (i % 3 == 0) continue;
    markers[i] = GetMarkers(client, subjects[i], static_cast<int64_t>(i + 1));
    deleted_markers.insert(markers[i].begin(), markers[i].end());
    deleted_indices.push_back(i);
  }
  std::ranges::shuffle(deleted_indices, std::mt19937(8));
  // A marker that straddles two pages cannot be found.
  ASSERT_GT(CountOnDisk(server.data(), deleted_markers), 3990U);

  std::atomic<int> backups = 0;
  std::jthread maintenance_worker([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
      ValueOrThrow(client.Backup([](const v1::ArchiveChunk&) { return absl::OkStatus(); }));
      ++backups;
    }
  });
  ParallelFor(
      deleted_indices.size(),
      [&](size_t index) {
        v1::DeleteSubjectRequest request;
        request.set_subject(subjects[deleted_indices[index]].subject());
        ValueOrThrow(client.DeleteSubject(request));
        if (index % 100 != 0) return;
        EXPECT_EQ(CountOnDisk(server.data(), markers[deleted_indices[index]]), 0U);
      },
      8);
  EXPECT_EQ(CountOnDisk(server.data(), deleted_markers), 0U);
  maintenance_worker = {};
  EXPECT_GT(backups, 0);
  EXPECT_EQ(ValueOrThrow(client.ListGalleries()).galleries(0).face_count(), 500);
}

TEST(Erasure, CoversRenamesMetadataAndTheWeightsOfEarlierModels) {
  const TestServer server(GetSmallModel(0));
  const Client& client = server.client();
  const v1::EnrollRequest subject = MakeRandomSubjects(1)[0];
  ValueOrThrow(client.Enroll(subject));
  Markers markers = GetMarkers(client, subject, 1);
  ASSERT_EQ(CountOnDisk(server.data(), markers), 4U);
  v1::UpdateSubjectRequest update = Proto("new_subject: 'b' remove_metadata: 'note'");
  update.set_subject(subject.subject());
  ValueOrThrow(client.UpdateSubject(update));
  EXPECT_EQ(CountOnDisk(server.data(), markers), 2U);

  const std::string first_id = ValueOrThrow(client.GetStatus()).model().model_id();
  v1::ActivateModelRequest change;
  change.set_model(TrainSyntheticModel({.method = Method::kFisherfaces, .size = Size{10, 10}}));
  ValueOrThrow(client.ActivateModel(change));
  ValueOrThrow(client.DeleteSubject(Proto("subject: 'b'")));
  ValueOrThrow(client.DeleteModel(Proto("model_id: '" + first_id + "'")));
  markers.insert(GetSmallModel(0).substr(GetSmallModel(0).size() / 2, kMarkerBytes));
  EXPECT_EQ(CountOnDisk(server.data(), markers), 0U);
}

}  // namespace

}  // namespace facespace
