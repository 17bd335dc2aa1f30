// The commands that need no gallery: score, detect, project and reconstruct.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/images.h"
#include "core/base/file.h"
#include "core/image/codec.h"

namespace facespace {
namespace {

// The face, its reconstruction and the residual, from left to right.
absl::Status WriteReconstructionImage(const Arguments& args, const std::string& image,
                                      const v1::ReconstructResponse& response) {
  FS_ASSIGN_OR_RETURN(const std::filesystem::path path,
                      GetOutputImagePath(args, image, GetImageNumber(args, image)));
  FS_ASSIGN_OR_RETURN(const GreyImage face, DecodeImage(response.face()));
  FS_ASSIGN_OR_RETURN(const GreyImage reconstruction, DecodeImage(response.reconstruction()));
  FS_ASSIGN_OR_RETURN(const GreyImage residual, DecodeImage(response.residual()));
  GreyImage strip{face.width + reconstruction.width + residual.width, face.height, {}};
  for (int y = 0; y < face.height; ++y) {
    for (const GreyImage* part : {&face, &reconstruction, &residual}) {
      const auto row = part->pixels.begin() + std::min(y, part->height - 1) * part->width;
      strip.pixels.insert(strip.pixels.end(), row, row + part->width);
    }
  }
  return WriteFileAtomically(path, EncodePng(strip));
}

}  // namespace

absl::Status RunScore(Session& session) {
  v1::FaceScoreRequest request;
  if (const auto& limit = session.args.max_face_distance) request.set_max_face_distance(*limit);
  const auto print = [&](const std::string& image, const v1::FaceScoreResponse& response) {
    std::vector<std::string> lines;
    if (response.faces().empty()) lines.emplace_back("no face");
    for (const v1::ScoredFace& face : response.faces()) {
      lines.push_back(absl::StrFormat(
          "%s at %s (score %.2f; distance %.4g from face space and %.4g in it; squared error %.4g)",
          face.verdict() == v1::VERDICT_NOT_A_FACE ? "not a face" : "a face", FormatBox(face.box()),
          face.score(), face.distance_from_face_space(), face.distance_in_face_space(),
          face.mean_squared_error()));
      for (const v1::Advice& reason : face.reasons()) lines.push_back("  " + reason.message());
    }
    session.Print(image, response, lines);
  };
  return ForEachImage<v1::FaceScoreRequest, v1::FaceScoreResponse>(
      session, request, MakeParallelSender(session.client.FaceScore), print);
}

absl::Status RunDetect(Session& session) {
  const auto print = [&](const std::string& image, const v1::DetectResponse& response) {
    std::vector<std::string> lines = {FormatCount(response.faces_size(), "face")};
    std::vector<Annotation> annotations;
    for (const v1::DetectedFace& face : response.faces()) {
      const std::string confidence = absl::StrFormat("%.2f", face.confidence());
      lines.push_back(Cat(FormatBox(face.box()), " (confidence ", confidence, ")"));
      annotations.push_back(MakeAnnotation(face.box(), confidence, /*matched=*/true));
    }
    session.Print(image, response, lines);
    WriteAnnotated(session, image, annotations);
  };
  return ForEachImage<v1::DetectRequest, v1::DetectResponse>(
      session, {}, MakeParallelSender(session.client.Detect), print);
}

absl::Status RunProject(Session& session) {
  const auto print = [&](const std::string& image, const v1::ProjectResponse& response) {
    session.Print(image, response, {absl::StrJoin(response.weights().values(), " ")});
  };
  return ForEachImage<v1::ProjectRequest, v1::ProjectResponse>(
      session, {}, MakeParallelSender(session.client.Project), print);
}

absl::Status RunReconstruct(Session& session) {
  const Arguments& args = session.args;
  v1::ReconstructRequest request;
  if (args.components) request.set_components(*args.components);
  const auto print = [&](const std::string& image, const v1::ReconstructResponse& response) {
    const absl::Status written =
        args.file.empty() ? absl::OkStatus() : WriteReconstructionImage(args, image, response);
    if (!written.ok()) return session.ReportFailure(image, written);
    session.Print(image, response,
                  {Cat("mean squared error ", response.mean_squared_error(), " with ",
                       FormatCount(response.components(), "eigenface"))});
  };
  return ForEachImage<v1::ReconstructRequest, v1::ReconstructResponse>(
      session, request, MakeParallelSender(session.client.Reconstruct), print);
}

}  // namespace facespace
