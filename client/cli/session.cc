#include "client/cli/session.h"

#include <iostream>

#include "absl/strings/str_join.h"
#include "core/base/unicode.h"
#include "google/protobuf/wrappers.pb.h"
#include "proto/api/wire.h"

namespace facespace {
namespace {

std::string FormatJsonString(std::string_view text) {
  google::protobuf::StringValue value;
  value.set_value(ToNfc(text) ? std::string(text) : EscapeForTerminal(text));
  return ToJson(value);
}

}  // namespace

Session::Session(const Arguments& arguments, ClientOptions options)
    : args(arguments), client(std::move(options)) {
  for (size_t i = 0; i < args.labels.size(); ++i) labels_[args.images[i]] = args.labels[i];
}

std::string Session::FormatJsonPrefix(std::string_view image) const {
  const auto label = labels_.find(image);
  return Cat("{\"image\":", FormatJsonString(image),
             label != labels_.end() ? ",\"label\":" + FormatJsonString(label->second) : "");
}

void Session::Print(const google::protobuf::Message& message,
                    const std::vector<std::string>& columns) {
  progress.Clear();
  const auto printable = [](std::string* line, const std::string& text) {
    *line += EscapeForTerminal(text);
  };
  std::cout << (args.json ? ToJson(message) : absl::StrJoin(columns, "\t", printable)) << '\n';
}

void Session::Print(std::string_view image, const google::protobuf::Message& message,
                    const std::vector<std::string>& lines) {
  progress.Clear();
  if (args.json) {
    const std::string fields = ToJson(message).substr(1);
    std::cout << FormatJsonPrefix(image) << (fields == "}" ? "" : ",") << fields << '\n';
    return;
  }
  std::cout << EscapeForTerminal(image) << ": ";
  for (const std::string& line : lines) {
    std::cout << (&line == lines.data() ? "" : "  ") << EscapeForTerminal(line) << '\n';
  }
}

void Session::ReportFailure(std::string_view image, const absl::Status& status) {
  ++failure_count_;
  if (!args.json) return PrintNote(Cat(image, ": error: ", status.message()));
  progress.Clear();
  std::cout << FormatJsonPrefix(image)
            << ",\"error\":" << FormatJsonString(FromAbsl(status.message())) << ",\"reason\":\""
            << v1::ErrorReason_Name(GetErrorReason(status)) << "\"}\n";
}

void Session::PrintNote(std::string_view text) {
  progress.Clear();
  std::cerr << EscapeForTerminal(text) << '\n';
}

absl::Status Session::PrintConfirmation(const absl::StatusOr<v1::WriteResponse>& response,
                                        const std::string& text) {
  if (response.ok()) Print(*response, {text});
  return response.status();
}

absl::StatusOr<SubjectsByName> ListSubjectsByName(Session& session, const std::string& gallery) {
  v1::ListSubjectsRequest request;
  request.set_gallery(gallery);
  SubjectsByName subjects;
  absl::Status status =
      session.ForEachPage(session.client.ListSubjects, request, [&](const auto& page) {
        for (const v1::Subject& subject : page.subjects()) subjects[subject.subject()] = subject;
      });
  if (!status.ok() && GetErrorReason(status) != v1::GALLERY_NOT_FOUND) return status;
  return subjects;
}

absl::Status CreateGalleryIfAbsent(Session& session, const v1::CreateGalleryRequest& request) {
  // A key that may use the gallery need not be allowed to create one.
  v1::ListSubjectsRequest list_request;
  list_request.set_gallery(request.gallery());
  list_request.set_page_size(1);
  absl::Status found = session.client.ListSubjects(list_request).status();
  if (GetErrorReason(found) != v1::GALLERY_NOT_FOUND) return found;
  return session.client.CreateGallery(request).status();
}

absl::Status ParseEntries(const std::vector<std::string>& entries, TextMap& map) {
  for (const std::string& entry : entries) {
    const size_t equals = entry.find('=');
    if (equals == std::string::npos) {
      return Error(v1::INVALID_REQUEST, "\"", entry, "\" is not of the form KEY=VALUE");
    }
    map[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return absl::OkStatus();
}

std::string FormatCount(size_t count, std::string_view noun) {
  return Cat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace facespace
