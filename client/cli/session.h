// The context of a command: its arguments, its client and its output.

#ifndef FACESPACE_CLIENT_CLI_SESSION_H_
#define FACESPACE_CLIENT_CLI_SESSION_H_

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "client/cli/arguments.h"
#include "client/client.h"
#include "core/base/progress.h"

namespace facespace {

using TextMap = google::protobuf::Map<std::string, std::string>;

// Results go to standard output. Progress and notes go to standard error.
class Session {
 public:
  Session(const Arguments& arguments, ClientOptions options);

  // Prints `message` with --json, or else `columns` separated by tabs.
  void Print(const google::protobuf::Message& message, const std::vector<std::string>& columns);

  // The result for one image, or its failure, which makes the exit status non-zero.
  void Print(std::string_view image, const google::protobuf::Message& message,
             const std::vector<std::string>& lines);
  void ReportFailure(std::string_view image, const absl::Status& status);

  void PrintNote(std::string_view text);

  // Prints `text` for a successful write, and returns the call's status.
  absl::Status PrintConfirmation(const absl::StatusOr<v1::WriteResponse>& response,
                                 const std::string& text);

  // Passes each page of a list to `print`.
  template <typename Request, typename Response, typename PrintResult>
  absl::Status ForEachPage(const Rpc<Request, Response>& list, Request request,
                           const PrintResult& print) {
    constexpr int kPageSize = 1000;
    request.set_page_size(kPageSize);
    do {
      FS_ASSIGN_OR_RETURN(const Response page, list(request));
      print(page);
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return absl::OkStatus();
  }

  size_t failure_count() const { return failure_count_; }

  const Arguments& args;
  const Client client;
  ProgressBar progress;

 private:
  // The start of a JSON line about `image`.
  std::string FormatJsonPrefix(std::string_view image) const;

  std::unordered_map<std::string_view, std::string_view> labels_;  // By image.
  size_t failure_count_ = 0;
};

using SubjectsByName = std::unordered_map<std::string, v1::Subject>;

// Every subject of `gallery`. A gallery that does not exist has none.
absl::StatusOr<SubjectsByName> ListSubjectsByName(Session& session, const std::string& gallery);

// Creates the gallery that `request` describes, unless one of that name exists.
absl::Status CreateGalleryIfAbsent(Session& session, const v1::CreateGalleryRequest& request);

// Parses KEY=VALUE strings into `map`.
absl::Status ParseEntries(const std::vector<std::string>& entries, TextMap& map);

// "1 face", "2 faces".
std::string FormatCount(size_t count, std::string_view noun);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_SESSION_H_
