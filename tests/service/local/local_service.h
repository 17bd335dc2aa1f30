// The service in this process, with its dispatcher and without a transport.

#ifndef FACESPACE_TESTS_SERVICE_LOCAL_LOCAL_SERVICE_H_
#define FACESPACE_TESTS_SERVICE_LOCAL_LOCAL_SERVICE_H_

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace facespace {

class LocalService {
 public:
  // `model` is the file of the model for a new store.
  static absl::StatusOr<std::unique_ptr<LocalService>> Open(
      const std::filesystem::path& data_directory, std::string_view model);
  LocalService();
  ~LocalService();

  // Uses the admin key. For a stream, `response` is the last message.
  absl::Status Invoke(std::string_view method, const google::protobuf::Message& request,
                      google::protobuf::Message& response);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVICE_LOCAL_LOCAL_SERVICE_H_
