// The commands `backup` and `export`.

#include <fstream>
#include <unordered_map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "client/cli/commands.h"
#include "client/flags/output_file.h"
#include "core/archive/archive.h"
#include "core/base/file.h"
#include "core/base/unicode.h"

namespace facespace {
namespace {

using Source = std::function<absl::Status(const Client::ChunkSink&)>;

// Replaces `path` only after the whole archive has been received.
absl::Status SaveArchive(Session& session, const Source& source,
                         const std::filesystem::path& path) {
  size_t received = 0;
  return WriteFileAtomically(path, [&](std::FILE* file) {
    return source([&](const v1::ArchiveChunk& chunk) {
      const std::string& data = chunk.data();
      session.progress.Update("bytes", received += data.size(), chunk.total_bytes());
      const bool written = std::fwrite(data.data(), 1, data.size(), file) == data.size();
      return written ? absl::OkStatus() : FileError("write", path);
    });
  });
}

// Without --overwrite, an archive replaces only an earlier one of the same `scope`.
absl::Status CheckReplaceable(const std::filesystem::path& path, const ArchiveScope& scope) {
  if (!std::filesystem::exists(path) || std::filesystem::is_empty(path)) return absl::OkStatus();
  const absl::StatusOr<ArchiveScope> existing = ReadArchiveScope(path);
  if (existing.ok() && existing->is_export == scope.is_export &&
      existing->gallery == scope.gallery) {
    return absl::OkStatus();
  }
  std::string contents = "is not a readable facespace archive";
  if (existing.ok()) {
    contents = existing->is_export ? Cat("is an export of the gallery \"", existing->gallery, "\"")
                                   : "is a backup of a whole store";
  }
  return Error(v1::INVALID_REQUEST, path.string(), " already exists and ", contents,
               "; choose another name, or replace it with --overwrite");
}

absl::Status SaveAndReport(Session& session, const Source& source, const ArchiveScope& scope) {
  FS_ASSIGN_OR_RETURN(const std::filesystem::path path, ResolveOutputFile(session.args.file));
  if (!session.args.overwrite) FS_RETURN_IF_ERROR(CheckReplaceable(path, scope));
  FS_RETURN_IF_ERROR(SaveArchive(session, source, path));
  v1::ArchiveChunk summary;
  summary.set_total_bytes(static_cast<int64_t>(std::filesystem::file_size(path)));
  session.Print(summary, {Cat("Wrote ", summary.total_bytes(), " bytes to ",
                              session.args.file.string(), ".")});
  return absl::OkStatus();
}

// The subject's name if it is a valid directory name. Otherwise a sanitised name, made unique by
// the subject's id.
std::string MakeDirectoryName(const v1::SubjectRecord& subject) {
  constexpr size_t kMaxDirectoryNameBytes = 200;
  std::string name = subject.name();
  size_t end = std::min(name.size(), kMaxDirectoryNameBytes);
  while (end < name.size() && (name[end] & 0xC0) == 0x80) --end;
  name.resize(end);
  for (char& byte : name) {
    if (byte == '/' || byte == '#' || absl::ascii_iscntrl(byte)) byte = '_';
  }
  if (name.starts_with('.')) name[0] = '_';
  return name == subject.name() ? name : Cat(name, " #", subject.id());
}

absl::Status ExportCrops(Session& session, const Source& source) {
  const std::filesystem::path& root = session.args.crops;
  std::error_code error;
  // Crops from an earlier export would reintroduce subjects who have since been erased.
  if (std::filesystem::exists(root) && !std::filesystem::is_empty(root)) {
    return Error(v1::INVALID_REQUEST, root.string(), " is not empty; name a new directory");
  }
  std::filesystem::create_directories(root, error);
  const std::filesystem::path archive = root / ".export";
  const absl::Cleanup remove_archive = [&] { std::filesystem::remove(archive, error); };
  FS_RETURN_IF_ERROR(SaveArchive(session, source, archive));
  std::unordered_map<int64_t, std::string> directories;
  v1::Gallery written;
  size_t skipped_count = 0;
  FS_RETURN_IF_ERROR(ReadArchive(archive, [&](const v1::Record& record) {
    if (record.has_subject() && !record.subject().learned()) {
      directories[record.subject().id()] = MakeDirectoryName(record.subject());
    }
    if (!record.has_face()) return absl::OkStatus();
    const v1::FaceRecord& face = record.face();
    if (face.crop().empty() || !directories.contains(face.subject())) {
      ++skipped_count;
      return absl::OkStatus();
    }
    const std::filesystem::path path = root / directories[face.subject()] / Cat(face.id(), ".png");
    if (std::filesystem::create_directory(path.parent_path(), error)) {
      written.set_subject_count(written.subject_count() + 1);
    }
    written.set_face_count(written.face_count() + 1);
    std::ofstream file(path, std::ios::binary);
    return (file << face.crop()).flush() ? absl::OkStatus() : FileError("write", path);
  }));
  if (skipped_count > 0)
    session.PrintNote(
        Cat("Left out ", FormatCount(skipped_count, "face"), " without a crop or a name."));
  session.Print(written,
                {Cat("Wrote ", FormatCount(written.face_count(), "crop"), " of ",
                     FormatCount(written.subject_count(), "subject"), " to ", root.string(), ".")});
  return absl::OkStatus();
}

}  // namespace

absl::Status RunBackup(Session& session) {
  return SaveAndReport(session, [&](const auto& sink) { return session.client.Backup(sink); },
                       {.is_export = false});
}

absl::Status RunExport(Session& session) {
  const Arguments& args = session.args;
  if (args.file.empty() == args.crops.empty()) {
    return Error(v1::INVALID_REQUEST, "export takes either FILE or --crops DIR");
  }
  v1::ExportRequest request;
  request.set_gallery(args.gallery);
  const Source source = [&](const auto& sink) { return session.client.Export(request, sink); };
  if (!args.crops.empty()) return ExportCrops(session, source);
  const std::string gallery = args.gallery.empty() ? "default" : ToNfc(args.gallery).value_or("");
  return SaveAndReport(session, source, {.is_export = true, .gallery = gallery});
}

}  // namespace facespace
