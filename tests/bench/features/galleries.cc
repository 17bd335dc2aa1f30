// Benchmarks of gallery management and bulk operations.

#include <fcntl.h>
#include <unistd.h>

#include "client/load/fill.h"
#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/image/codec.h"
#include "core/model/model.h"
#include "tests/bench/features/sections.h"
#include "tests/bench/features/table.h"
#include "tests/bench/service/loads.h"
#include "tests/service/messages.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

Baseline MeasureSyncedWrite(const TestServer& server, size_t bytes) {
  const std::string data(bytes, 'x');
  const int file = open(server.Save("synced", "").c_str(), O_WRONLY | O_CLOEXEC);
  const double ms = MeasureMedianMs([&] {
    if (pwrite(file, data.data(), bytes, 0) < 0 || fdatasync(file) != 0) {
      throw std::runtime_error("cannot write a scratch file");
    }
  });
  close(file);
  return {Cat("to write and sync ", bytes >> 10, " KiB"), ms};
}

void PrintReads(const TestServer& server, const LoadSample& face) {
  const auto print_row = [&]<typename Request>(const char* name, const char* method,
                                               Request request,
                                               const std::vector<std::string>& command = {}) {
    PrintFeature(
        {.name = name, .method = method, .request = Shared(std::move(request)), .command = command},
        &server);
  };
  const std::string& image = face.input.image();
  const std::string file = server.Save("probe.pgm", image);
  print_row("status, the minimum cost of a call", "GetStatus", v1::GetStatusRequest(), {"status"});
  print_row("identify", "Identify", MakeIdentifyRequest(image), {"identify", file});
  print_row("identify --top-k 1000", "Identify", MakeIdentifyRequest(image, 1000),
            {"identify", "--top-k", "1000", file});
  v1::IdentifyRequest filtered = MakeIdentifyRequest(image);
  (*filtered.mutable_filter())["site"] = "north";
  print_row("identify --filter, no match", "Identify", filtered,
            {"identify", "--filter", "site=north", file});
  v1::VerifyRequest claim;
  claim.set_subject(face.label);
  *claim.mutable_input() = face.input;
  print_row("verify", "Verify", claim, {"verify", face.label, file});
  v1::ExplainRequest explanation;
  *explanation.mutable_input() = face.input;
  print_row("explain", "Explain", explanation);
  print_row("a page of 1,000 subjects", "ListSubjects",
            v1::ListSubjectsRequest(Proto("page_size: 1000")));
  print_row("subjects --search, no match", "ListSubjects",
            v1::ListSubjectsRequest(Proto("search: 'zz'")), {"subjects", "--search", "zz"});
  PrintFeature({.name = "subjects, all", .command = {"subjects"}}, &server);
  print_row("a page of 1,000 audit entries", "ListAudit",
            v1::ListAuditRequest(Proto("page_size: 1000")));
  print_row("metrics", "GetMetrics", v1::GetMetricsRequest(), {"metrics"});
}

void PrintWrites(const TestServer& server, const LoadSample& face) {
  const Client& client = server.client();
  const v1::EnrollRequest enrolment = MakeEnrollRequest("new", face.input.image());
  const auto remove = [&](const char* subject) {
    client.DeleteSubject(Proto(Cat("subject: '", subject, "'"))).IgnoreError();
  };
  const Work enrol = [&] {
    remove("renamed");
    ValueOrThrow(client.Enroll(enrolment));
  };
  PrintFeature({.name = "enroll",
                .method = "Enroll",
                .request = Shared(enrolment),
                .command = {"enroll", "new", server.Save("new.pgm", face.input.image())},
                .prepare = [&] { remove("new"); },
                .baseline = MeasureSyncedWrite(server, 16 << 10)},
               &server);
  PrintFeature(
      {.name = "rename",
       .method = "UpdateSubject",
       .request = Shared<v1::UpdateSubjectRequest>(Proto("subject: 'new' new_subject: 'renamed'")),
       .command = {"rename", "new", "renamed"},
       .prepare = enrol},
      &server);
  PrintFeature({.name = "delete",
                .method = "DeleteSubject",
                .request = Shared<v1::DeleteSubjectRequest>(Proto("subject: 'new'")),
                .command = {"delete", "new"},
                .prepare = enrol},
               &server);
}

void PrintArchives(TestServer& server) {
  const std::string archive = server.directory() / "archive";
  const Work remove = [&] { std::filesystem::remove(archive); };
  const auto discard = [](const v1::ArchiveChunk&) { return absl::OkStatus(); };
  RunCommand(server, {"backup", archive});
  PrintFeature({.name = "backup",
                .grpc = [&] { ValueOrThrow(server.client().Backup(discard)); },
                .command = {"backup", archive},
                .prepare = remove,
                .baseline = MeasureSyncedWrite(server, std::filesystem::file_size(archive))},
               &server);
  PrintFeature({.name = "export",
                .grpc = [&] { ValueOrThrow(server.client().Export({}, discard)); },
                .command = {"export", archive},
                .prepare = remove},
               &server);
  PrintFeature({.name = "start, until a call is answered",
                .grpc =
                    [&] {
                      server.Start();
                      ValueOrThrow(server.client().GetStatus());
                    },
                .prepare = [&] { server.Stop(); },
                .baseline = {"for --version", MeasureMedianMs([] {
                               RunProgram({"facespace-server", "--version"});
                             })}},
               &server);
}

}  // namespace

void BenchGalleryFeatures() {
  TestServer server(TrainOrlModel());
  const LoadSample face = LoadMirroredOrl()[0];
  for (const int faces : {1000, 100'000}) {
    ValueOrThrow(FillGallery(server.client(), "", LoadSamples("orl", 400), faces));
    PrintHeading(Cat(faces, " faces"));
    PrintReads(server, face);
    PrintWrites(server, face);
    PrintArchives(server);
  }
}

void BenchBulkFeatures() {
  const std::string first = TrainOrlModel();
  const TestServer server(first);
  const std::string models[] = {
      server.Save("first", first),
      server.Save("second", TrainOrlModel({"--method", "eigenfaces", "--components", "127"}))};
  const std::shared_ptr<const Model> model = ValueOrThrow(Model::Parse(first));
  const std::vector<LoadSample> orl = LoadSamples("orl", 400);
  const Client& client = server.client();
  const Work clear_gallery = [&] {
    ValueOrThrow(client.DeleteGallery(Proto("gallery: 'default' force: true")));
  };
  for (const size_t count : {400, 4000}) {
    PrintHeading(Cat(count, " images of 92x112"));
    v1::EnrollBatch enrolments = Proto("all_or_nothing: true");
    v1::IdentifyBatch queries;
    const std::string directory = Cat("people-", count);
    for (size_t i = 0; i < count; ++i) {
      const std::string& image = orl[i % orl.size()].input.image();
      server.Save(Cat(directory, "/", i / 10, "/", i, ".pgm"), image);
      *enrolments.add_items() = MakeEnrollRequest(Cat(i / 10), image);
      *queries.add_items() = MakeIdentifyRequest(image);
    }
    const Baseline projecting{"to decode and project on all cores", MeasureMedianMs([&] {
                                ParallelFor(count, [&](size_t i) {
                                  model->Project(CropAligned(
                                      ValueOrThrow(DecodeImage(queries.items(i).input().image()))));
                                });
                              })};
    const Work enrol = [&] { ValueOrThrow(client.EnrollBatch(enrolments)); };
    PrintFeature({.name = "enroll --from",
                  .grpc = enrol,
                  .command = {"enroll", "--from", server.directory() / directory},
                  .prepare = clear_gallery,
                  .baseline = projecting},
                 &server);
    PrintFeature({.name = "identify --from",
                  .grpc = [&] { ValueOrThrow(client.IdentifyBatch(queries)); },
                  .command = {"identify", "--from", server.directory() / directory}},
                 &server);
    PrintFeature({.name = "model activate",
                  .command = {"model", "activate", models[0]},
                  .prepare = [&] { RunCommand(server, {"model", "activate", models[1]}); }},
                 &server);
    const std::string archive = server.directory() / (directory + ".export");
    RunCommand(server, {"export", archive});
    PrintFeature({.name = "import", .command = {"import", archive}, .prepare = clear_gallery},
                 &server);
    PrintFeature({.name = "gallery delete",
                  .grpc = clear_gallery,
                  .prepare = enrol,
                  .baseline = MeasureSyncedWrite(server, enrolments.ByteSizeLong())},
                 &server);
  }
}

}  // namespace facespace
