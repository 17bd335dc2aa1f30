// Restores each input as a backup file, and as the records of a backup with valid checksums.

#include "core/archive/archive.h"
#include "core/base/file.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "server/store/restore.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/service/local/local_service.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

namespace io = google::protobuf::io;
namespace util = google::protobuf::util;

void FuzzFile(const std::filesystem::path& archive) {
  const TempDir directory;
  const absl::Status restored = Restore(archive, directory / "data", /*overwrite=*/false);
  RequireWellFormedStatus(restored);
  if (!restored.ok()) return;
  const auto service = LocalService::Open(directory / "data", /*model=*/"");
  RequireWellFormedStatus(service.status());
  if (!service.ok()) return;
  static const std::string kFace = RenderFacePng(1, 1);
  v1::IdentifyResponse identified;
  RequireWellFormedStatus(
      (*service)->Invoke("Identify", MakeIdentifyRequest(kFace, 3), identified));
  v1::EnrollResponse enrolled;
  RequireWellFormedStatus(
      (*service)->Invoke("Enroll", MakeEnrollRequest("person 1", kFace), enrolled));
  v1::ListSubjectsResponse listed;
  RequireWellFormedStatus((*service)->Invoke("ListSubjects", v1::ListSubjectsRequest(), listed));
}

void FuzzOneInput(std::string_view bytes) {
  const google::protobuf::LogSilencer log_silencer;
  const std::filesystem::path path = WriteScratchFile("archive", bytes);
  if (ReadArchive(path, [](const v1::Record&) { return absl::OkStatus(); }).ok()) FuzzFile(path);

  std::FILE* file = std::fopen(path.c_str(), "wb");
  const absl::Status written = WriteArchive(file, path, [&](const RecordSink& sink) {
    io::ArrayInputStream input(bytes.data(), static_cast<int>(bytes.size()));
    absl::Status status;
    for (v1::Record record; util::ParseDelimitedFromZeroCopyStream(&record, &input, nullptr);) {
      status.Update(sink(std::exchange(record, {})));
    }
    return status;
  });
  std::fclose(file);
  if (written.ok()) FuzzFile(path);
}

}  // namespace

std::vector<std::string> MakeFuzzSeeds() {
  const TestServer server(TrainSyntheticModel(
      {.method = Method::kEigenfaces, .size = Size{6, 7}, .components = 3, .calibrate = false}));
  EnrollPeople(server.client(), 2, 1);
  server.OptionsWithNewKey(v1::ROLE_ENROL, {"default"});
  const std::string backup = server.directory() / "backup";
  Require(server.Cli({"backup", backup}).exit_code == 0, "a backup is made");
  std::string records;
  const absl::Status read = ReadArchive(backup, [&](v1::Record record) {
    if (record.has_face())
      record.mutable_face()->clear_crop();  // Crops would absorb most mutations.
    io::StringOutputStream output(&records);
    util::SerializeDelimitedToZeroCopyStream(record, &output);
    return absl::OkStatus();
  });
  Require(read.ok(), "the backup is read");
  return {ValueOrThrow(ReadFile(backup, 1 << 20)), records};
}

}  // namespace facespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  facespace::FuzzOneInput(facespace::AsText(data, size));
  return 0;
}
