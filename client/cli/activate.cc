// `facespace model activate`.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <future>
#include <iostream>
#include <string>

#include "absl/strings/ascii.h"
#include "client/cli/commands.h"
#include "core/base/file.h"
#include "proto/limits.h"

namespace facespace {
namespace {

absl::StatusOr<v1::ActivateModelResponse> ActivateWithProgress(
    Session& session, const v1::ActivateModelRequest& request) {
  auto result =
      std::async(std::launch::async, [&] { return session.client.ActivateModel(request); });
  while (result.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready) {
    const auto status = session.client.GetStatus();
    if (!status.ok() || status->activation().face_count() == 0) continue;
    session.progress.Update("projecting faces", status->activation().faces_done(),
                            status->activation().face_count());
  }
  return result.get();
}

// Uploads a `file` that is too large for one request.
absl::StatusOr<v1::ActivateModelRequest> MakeRequestForFile(Session& session,
                                                            std::string_view file) {
  v1::ActivateModelRequest request;
  if (file.size() <= kMaxImageBytes) {
    request.mutable_model()->assign(file);
  } else {
    FS_ASSIGN_OR_RETURN(*request.mutable_model_id(), session.client.UploadModel(file));
  }
  return request;
}

absl::StatusOr<v1::ActivateModelRequest> MakeRequestForName(Session& session,
                                                            const std::string& name) {
  const bool is_id = name == "sface" || std::ranges::all_of(name, absl::ascii_isxdigit);
  if (name == "stock" || (is_id && !std::filesystem::is_regular_file(name))) {
    v1::ActivateModelRequest request;
    request.set_model_id(name);
    return request;
  }
  FS_ASSIGN_OR_RETURN(const std::string file, ReadFile(name, kMaxModelBytes));
  return MakeRequestForFile(session, file);
}

absl::StatusOr<v1::EstimateModelResponse> EstimateActivation(
    Session& session, const v1::ActivateModelRequest& activation) {
  v1::EstimateModelRequest request;
  if (activation.has_model()) {
    request.set_model(activation.model());
  } else {
    request.set_model_id(activation.model_id());
  }
  return session.client.EstimateModel(request);
}

std::string FormatEstimate(const v1::EstimateModelResponse& estimate) {
  if (!estimate.has_proposed()) return "That model is already active.";
  if (estimate.probe_count() == 0) {
    return "No subject has two faces, so the models cannot be compared.";
  }
  const auto format_result = [](const v1::EstimateModelResponse::Result& result) {
    return Cat(result.named_count(), result.misnamed_count() > 0
                                         ? Cat(" (and misnames ", result.misnamed_count(), ")")
                                         : "");
  };
  return Cat(estimate.is_worse() ? "Warning: the new model is worse. " : "", "Of ",
             FormatCount(estimate.probe_count(), "member"), ", the active model names ",
             format_result(estimate.active()), " and the new model names ",
             format_result(estimate.proposed()), ".");
}

// Without a terminal there is nobody to ask, and the answer is yes.
bool ConfirmActivation() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return true;
  std::cerr << "Activate it anyway? [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  return answer.starts_with('y') || answer.starts_with('Y');
}

}  // namespace

absl::StatusOr<v1::ActivateModelResponse> ActivateFile(Session& session, std::string_view file) {
  FS_ASSIGN_OR_RETURN(const auto request, MakeRequestForFile(session, file));
  return ActivateWithProgress(session, request);
}

absl::Status RunModelActivate(Session& session) {
  FS_ASSIGN_OR_RETURN(const auto request, MakeRequestForName(session, session.args.name));
  FS_ASSIGN_OR_RETURN(const auto estimate, EstimateActivation(session, request));
  if (session.args.dry_run) {
    session.Print(estimate, {FormatEstimate(estimate)});
    return absl::OkStatus();
  }
  if (estimate.probe_count() > 0) session.PrintNote(FormatEstimate(estimate));
  if (estimate.is_worse() && !session.args.force && !ConfirmActivation()) {
    return Error(v1::MODEL_UNSUITABLE, "the model was not activated");
  }
  FS_ASSIGN_OR_RETURN(const auto response, ActivateWithProgress(session, request));
  session.Print(response, {Cat("Model ", response.model_id(), " is active.")});
  if (estimate.is_worse()) {
    session.PrintNote(Cat("To go back: facespace model activate ", estimate.active().model_id()));
  }
  return absl::OkStatus();
}

}  // namespace facespace
