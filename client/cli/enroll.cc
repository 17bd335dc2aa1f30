// The command `enroll`.

#include <algorithm>

#include "absl/strings/match.h"
#include "client/cli/commands.h"
#include "client/cli/images.h"
#include "client/cli/times.h"
#include "core/train/dataset/weights_file.h"

namespace facespace {
namespace {

constexpr size_t kWeightsPerBatch = 5000;

// Prints each enrolment, and counts them for the summary.
class Enroller {
 public:
  Enroller(Session& session, size_t total, size_t batch_items)
      : session_(session),
        batcher_(
            session, total, batch_items,
            MakeBatchSender<v1::EnrollRequest, v1::EnrollResponse>(session.client.EnrollBatch),
            [this](const auto& label, const auto& response) { PrintResult(label, response); }) {}

  absl::Status Add(std::string label, absl::StatusOr<v1::EnrollRequest> request) {
    return batcher_.Add(std::move(label), std::move(request));
  }

  absl::Status Finish() {
    FS_RETURN_IF_ERROR(batcher_.Flush());
    if (added_count_ + duplicate_count_ + session_.failure_count() > 1) {
      session_.PrintNote(Cat("Enrolled ", FormatCount(added_count_, "face"), "; ", duplicate_count_,
                             " were there already, and ", session_.failure_count(), " failed."));
    }
    return absl::OkStatus();
  }

 private:
  void PrintResult(const std::string& label, const v1::EnrollResponse& response) {
    ++(response.duplicate() ? duplicate_count_ : added_count_);
    session_.Print(label, response, FormatEnrollment(response));
  }

  Session& session_;
  Batcher<v1::EnrollRequest, v1::EnrollResponse> batcher_;
  size_t added_count_ = 0;
  size_t duplicate_count_ = 0;
};

// Adds the list's metadata to `request`. Fails if the gallery has a subject of that name with other
// values, since that may be another person.
absl::StatusOr<v1::EnrollRequest> WithListMetadata(const Arguments& args,
                                                   const SubjectsByName& existing,
                                                   v1::EnrollRequest request) {
  const auto metadata = args.subject_metadata.find(request.subject());
  if (metadata == args.subject_metadata.end()) return request;
  const auto subject = existing.find(request.subject());
  for (const auto& [key, value] : metadata->second) {
    if (request.metadata().contains(key)) continue;  // --metadata takes precedence.
    (*request.mutable_metadata())[key] = value;
    if (subject == existing.end() || !std::ranges::contains(args.distinguishing_columns, key))
      continue;
    // Another list may spell the heading or the value in another case.
    const TextMap& stored_entries = subject->second.metadata();
    const auto stored =
        std::find_if(stored_entries.begin(), stored_entries.end(), [&](const auto& entry) {
          return absl::EqualsIgnoreCase(entry.first, key) &&
                 !absl::EqualsIgnoreCase(entry.second, value);
        });
    if (stored == stored_entries.end()) continue;
    return Error(v1::SUBJECT_EXISTS, "the gallery's \"", request.subject(),
                 "\" may be another person: \"", key, "\" is \"", stored->second, "\" there and \"",
                 value,
                 "\" in the list. If they are one person, update it with `facespace subject "
                 "--set`, or give --ignore-column");
  }
  return request;
}

absl::Status EnrollImages(Session& session, v1::EnrollRequest request) {
  const Arguments& args = session.args;
  SubjectsByName existing;
  if (!args.subject_metadata.empty()) {
    FS_ASSIGN_OR_RETURN(existing, ListSubjectsByName(session, args.gallery));
  }
  Enroller enroller(session, args.images.size(), kImagesPerBatch);
  for (size_t i = 0; i < args.images.size(); ++i) {
    request.set_subject(args.labels.empty() ? args.subject : args.labels[i]);
    absl::StatusOr<v1::EnrollRequest> item = WithListMetadata(args, existing, request);
    if (item.ok()) item = WithImage(args, *std::move(item), args.images[i]);
    FS_RETURN_IF_ERROR(enroller.Add(args.images[i], std::move(item)));
  }
  return enroller.Finish();
}

absl::Status EnrollWeights(Session& session, v1::EnrollRequest request) {
  FS_ASSIGN_OR_RETURN(WeightsReader reader, WeightsReader::Open(session.args.weights));
  Enroller enroller(session, 0, kWeightsPerBatch);
  while (true) {
    const auto record = reader.Next();
    if (record.ok() && !*record) return enroller.Finish();
    const std::string label = Cat(session.args.weights.string(), ":", reader.line());
    if (!record.ok()) {
      FS_RETURN_IF_ERROR(enroller.Add(label, record.status()));
      continue;
    }
    request.set_subject((*record)->subject());
    v1::Weights& weights = *request.mutable_input()->mutable_weights();
    weights.set_model_id((*record)->model_id());
    *weights.mutable_values() = (*record)->weights();
    FS_RETURN_IF_ERROR(enroller.Add(label, request));
  }
}

// With --new or --replace, the images are enrolled atomically. Otherwise a bad image could delete
// the subject's faces, or add the others to another person of the same name.
absl::Status EnrollAtomically(Session& session, v1::EnrollRequest request) {
  const Arguments& args = session.args;
  request.set_subject(args.subject);
  v1::EnrollBatch batch;
  batch.set_all_or_nothing(true);
  for (const std::string& image : args.images) {
    FS_ASSIGN_OR_RETURN(*batch.add_items(), WithImage(args, request, image));
  }
  batch.mutable_items(0)->set_mode(args.replace ? v1::ENROLL_MODE_REPLACE
                                                : v1::ENROLL_MODE_NEW_SUBJECT);
  FS_ASSIGN_OR_RETURN(const v1::EnrollBatchResponse batch_response,
                      session.client.EnrollBatch(batch));
  for (int i = 0; i < batch_response.items_size(); ++i) {
    const v1::EnrollResponse& response = batch_response.items(i).response();
    session.Print(args.images[i], response, FormatEnrollment(response));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> FormatEnrollment(const v1::EnrollResponse& response) {
  std::vector<std::string> lines = {Cat(response.duplicate() ? "already " : "", "enrolled as ",
                                        response.subject(), ", face ", response.face_id())};
  for (const v1::Advice& advice : response.warnings()) {
    lines.push_back("warning: " + advice.message());
  }
  return lines;
}

absl::Status RunEnroll(Session& session) {
  const Arguments& args = session.args;
  v1::EnrollRequest request;
  request.set_gallery(args.gallery);
  FS_RETURN_IF_ERROR(ParseEntries(args.entries, *request.mutable_metadata()));
  if (args.max_face_distance) request.set_max_face_distance(*args.max_face_distance);
  if (args.source) request.set_source(*args.source);
  if (args.expire) {
    FS_ASSIGN_OR_RETURN(const int64_t expire_time, ParseExpireTime(*args.expire));
    request.set_expire_time(expire_time);
  }
  if (!args.weights.empty()) return EnrollWeights(session, request);
  if (args.images.empty()) {
    return Error(v1::INVALID_REQUEST,
                 "enroll takes SUBJECT IMAGE..., --from DATA or --weights FILE");
  }
  return args.only_new || args.replace ? EnrollAtomically(session, request)
                                       : EnrollImages(session, request);
}

}  // namespace facespace
