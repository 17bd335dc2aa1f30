#include "tests/bench/store/sizes.h"

#include <cmath>
#include <thread>

#include "tests/bench/search/timing.h"
#include "tests/bench/store/rows.h"
#include "tests/service/test_postgres.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

constexpr int kStartCount = 3;
constexpr int kSingleCalls = 200;

void PrintResult(const char* label, const std::string& value) {
  absl::PrintF("  %-44s %s\n", label, value);
  std::fflush(stdout);
}

std::string FormatRate(int count, double milliseconds) {
  return absl::StrFormat("%.0f", 1000 * count / milliseconds);
}

std::string FormatPeakMegabytes(int pid) {
  return Cat(std::lround(GetPeakResidentMib(pid) * 1.048576));
}

void SetRow(int row, const std::string& model_id, v1::Input& input) {
  const auto weights = MakeRowWeights(row);
  input.mutable_weights()->set_model_id(model_id);
  input.mutable_weights()->mutable_values()->Assign(weights.begin(), weights.end());
}

// With two streams, validation of one batch overlaps the commit of another.
void EnrollRows(const Client& client, int first, int end, int streams) {
  const std::string model_id = ValueOrThrow(client.GetStatus()).model().model_id();
  std::atomic<int> next = first;
  const auto send = [&] {
    auto stream = client.EnrollStream();
    v1::EnrollBatch batch;
    batch.set_all_or_nothing(true);
    for (int start = 0; (start = next.fetch_add(kRowsPerCommit)) < end;) {
      batch.clear_items();
      for (int row = start; row < std::min(end, start + kRowsPerCommit); ++row) {
        v1::EnrollRequest& item = *batch.add_items();
        item.set_subject(GetRowName(row));
        SetRow(row, model_id, *item.mutable_input());
      }
      if (!stream.Write(batch) || !stream.Read()) break;
    }
    stream.Close();
    ValueOrThrow(stream.Finish());
  };
  std::vector<std::jthread> senders(streams);
  for (std::jthread& sender : senders) sender = std::jthread(send);
}

// Deletes and re-enrols evenly spaced subjects.
void MeasureSingleCalls(const Client& client, int faces) {
  const std::string model_id = ValueOrThrow(client.GetStatus()).model().model_id();
  Timings identify;
  Timings erase;
  Timings enrol;
  for (int i = 0; i < kSingleCalls; ++i) {
    const int row = static_cast<int>(int64_t{faces} * i / kSingleCalls);
    v1::DeleteSubjectRequest deletion;
    deletion.set_subject(GetRowName(row));
    v1::EnrollRequest enrolment;
    enrolment.set_subject(GetRowName(row));
    SetRow(row, model_id, *enrolment.mutable_input());
    erase.values.push_back(Milliseconds([&] { ValueOrThrow(client.DeleteSubject(deletion)); }));
    enrol.values.push_back(Milliseconds([&] { ValueOrThrow(client.Enroll(enrolment)); }));
  }
  for (int i = 0; i < kSingleCalls; ++i) {
    v1::IdentifyRequest impostor;
    SetRow(faces + i, model_id, *impostor.mutable_input());
    identify.values.push_back(Milliseconds([&] { ValueOrThrow(client.Identify(impostor)); }));
  }
  PrintResult("Enroll, ms", enrol.Text());
  PrintResult("DeleteSubject, ms", erase.Text());
  PrintResult("Identify a stranger, ms", identify.Text());
}

// `store` is the data directory. `drop_caches` evicts it from every cache.
void MeasureSize(TestServer& server, int initial_faces, int faces,
                 const std::filesystem::path& store, const std::function<void()>& drop_caches) {
  absl::PrintF("%d faces\n", faces);
  const int half = (faces - initial_faces) / 2;
  PrintResult("Bulk enrolment on one stream, faces/s",
              FormatRate(half, Milliseconds([&] {
                           EnrollRows(server.client(), initial_faces, initial_faces + half, 1);
                         })));
  PrintResult("And then on two, faces/s", FormatRate(half, Milliseconds([&] {
                                                       EnrollRows(server.client(),
                                                                  initial_faces + half, faces, 2);
                                                     })));
  PrintResult("Peak memory by then, MB", FormatPeakMegabytes(server.process().pid()));
  Timings starts;
  for (int i = 0; i < kStartCount; ++i) {
    server.Stop(SIGKILL);
    drop_caches();
    const auto start = [&] {
      server.Start();
      if (ValueOrThrow(server.client().ListGalleries()).galleries(0).face_count() != faces) {
        throw std::runtime_error("faces are missing");
      }
    };
    starts.values.push_back(Milliseconds(start) / 1000);
  }
  PrintResult("From a cold start to the first answer, s", starts.Text());
  MeasureSingleCalls(server.client(), faces);
  PrintResult("Peak memory since the start, MB", FormatPeakMegabytes(server.process().pid()));
  uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(store)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  PrintResult("On disk, MB", Cat(bytes / 1'000'000));
}

void MeasureBareLoop(int rows) {
  const TempDir directory;
  PrintResult("Bare SQLite loop: insert, rows/s",
              FormatRate(rows, Milliseconds([&] { WriteBareRows(directory / "db", rows); })));
  Timings reads;
  for (int i = 0; i < kStartCount; ++i) {
    EvictFromCache(directory.path());
    reads.values.push_back(Milliseconds([&] { ReadBareRows(directory / "db", rows); }) / 1000);
  }
  PrintResult("Bare SQLite loop: cold read, s", reads.Text());
}

std::string TrainRowModel() {
  return TrainSyntheticModel(
      {.method = Method::kEigenfaces, .components = kRowWeights, .metric = TrainMetric::kCosine});
}

}  // namespace

void MeasureSqlite(int faces) {
  absl::PrintF("SQLite. Times are medians, with quartiles.\n");
  TestServer server(TrainRowModel());
  int initial_faces = 0;
  for (const int size : {faces / 10, faces}) {
    MeasureSize(server, std::exchange(initial_faces, size), size, server.data(),
                [&] { EvictFromCache(server.data()); });
    MeasureBareLoop(size);
  }
}

void MeasurePostgres(int faces) {
  absl::PrintF("PostgreSQL, at its default settings on the same cores.\n");
  TestPostgres postgres(/*uses_fsync=*/true);
  TestServer server(TrainRowModel(), {"--database", postgres.CreateDatabase()});
  int initial_faces = 0;
  for (const int size : {faces / 10, faces}) {
    MeasureSize(server, std::exchange(initial_faces, size), size, postgres.cluster() / "base", [&] {
      postgres.Stop();
      EvictFromCache(postgres.cluster());
      postgres.Start();
    });
  }
}

}  // namespace facespace
