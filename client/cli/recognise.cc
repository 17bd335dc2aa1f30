// The commands that give verdicts: identify, verify and compare.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/images.h"

namespace facespace {
namespace {

std::string FormatFace(const v1::IdentifiedFace& face) {
  std::string line = face.has_subject()
                         ? absl::StrFormat("%s (score %.2f)", face.subject(), face.score())
                         : FormatVerdict(face.verdict());
  if (face.has_learned_as()) line += ", learned as " + face.learned_as();
  if (!face.ambiguous_subjects().empty()) {
    line += ", since it fits " + absl::StrJoin(face.ambiguous_subjects(), " and ");
  }
  return face.has_track_id() ? Cat("track ", face.track_id(), ": ", line) : line;
}

template <typename Response>
std::string FormatPairVerdict(const Response& response) {
  if (response.verdict() == v1::VERDICT_NOT_A_FACE) return FormatVerdict(response.verdict());
  return absl::StrFormat("%s (score %.2f)",
                         response.verdict() == v1::VERDICT_MATCH ? "match" : "no match",
                         response.score());
}

void AppendReasons(const std::string& prefix,
                   const google::protobuf::RepeatedPtrField<v1::Advice>& reasons,
                   std::vector<std::string>& lines) {
  for (const v1::Advice& reason : reasons) lines.push_back(Cat("  ", prefix, reason.message()));
}

absl::StatusOr<v1::CompareResponse> ComparePair(Session& session) {
  v1::CompareRequest request;
  *request.mutable_thresholds() = ReadThresholds(session.args);
  FS_ASSIGN_OR_RETURN(*request.mutable_first(), ReadInput(session.args, session.args.images[0]));
  FS_ASSIGN_OR_RETURN(*request.mutable_second(), ReadInput(session.args, session.args.images[1]));
  return session.client.Compare(request);
}

}  // namespace

std::vector<Annotation> PrintFaces(Session& session, const std::string& image,
                                   const google::protobuf::Message& response,
                                   const IdentifiedFaces& faces) {
  std::vector<std::string> lines;
  std::vector<Annotation> annotations;
  if (faces.size() != 1)
    lines.push_back(faces.empty() ? "no face" : FormatCount(faces.size(), "face"));
  for (const v1::IdentifiedFace& face : faces) {
    lines.push_back(FormatFace(face) + (faces.size() > 1 ? " at " + FormatBox(face.box()) : ""));
    for (const v1::Candidate& candidate : face.candidates()) {
      lines.push_back(absl::StrFormat("  score %.3f  distance %-9.4g %s", candidate.score(),
                                      candidate.distance(), candidate.subject()));
    }
    annotations.push_back(MakeAnnotation(
        face.box(), face.has_subject() ? face.subject() : FormatVerdict(face.verdict()),
        face.has_subject()));
  }
  session.Print(image, response, lines);
  return annotations;
}

absl::Status RunIdentify(Session& session) {
  const Arguments& args = session.args;
  if (args.images.empty())
    return Error(v1::INVALID_REQUEST, "identify takes IMAGE... or --from DATA");
  v1::IdentifyRequest request;
  request.set_gallery(args.gallery);
  *request.mutable_thresholds() = ReadThresholds(args);
  request.set_top_k(args.top_k);
  request.set_learn(args.learn);
  FS_RETURN_IF_ERROR(ParseEntries(args.entries, *request.mutable_filter()));
  // With --learn, each image must be searched after the previous ones are stored.
  const size_t batch_items = args.learn ? 1 : kImagesPerBatch / (1 + args.top_k / 500);
  return ForEachImage<v1::IdentifyRequest, v1::IdentifyResponse>(
      session, request,
      MakeBatchSender<v1::IdentifyRequest, v1::IdentifyResponse>(session.client.IdentifyBatch),
      [&](const std::string& image, const v1::IdentifyResponse& response) {
        WriteAnnotated(session, image, PrintFaces(session, image, response, response.faces()));
      },
      batch_items);
}

absl::Status RunVerify(Session& session) {
  v1::VerifyRequest request;
  request.set_gallery(session.args.gallery);
  request.set_subject(session.args.subject);
  *request.mutable_thresholds() = ReadThresholds(session.args);
  return ForEachImage<v1::VerifyRequest, v1::VerifyResponse>(
      session, request, MakeParallelSender(session.client.Verify),
      [&](const std::string& image, const v1::VerifyResponse& response) {
        std::vector<std::string> lines = {FormatPairVerdict(response)};
        AppendReasons("", response.reasons(), lines);
        session.Print(image, response, lines);
      });
}

absl::Status RunCompare(Session& session) {
  const std::vector<std::string>& images = session.args.images;
  const absl::StatusOr<v1::CompareResponse> response = ComparePair(session);
  if (IsFatalError(response.status())) return response.status();
  if (response.ok()) {
    std::vector<std::string> lines = {Cat(FormatPairVerdict(*response), " with ", images[1])};
    AppendReasons(images[0] + ": ", response->first_reasons(), lines);
    AppendReasons(images[1] + ": ", response->second_reasons(), lines);
    session.Print(images[0], *response, lines);
  } else {
    session.ReportFailure(images[0], response.status());
  }
  return absl::OkStatus();
}

}  // namespace facespace
