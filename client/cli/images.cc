#include "client/cli/images.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/cli/frame_reader.h"
#include "core/base/file.h"
#include "core/base/unicode.h"
#include "proto/limits.h"

namespace facespace {

namespace {

absl::StatusOr<std::string> ReadSingleImageFromStdin() {
  FrameReader reader("-");
  FS_ASSIGN_OR_RETURN(std::optional<std::string> image, reader.ReadFrame());
  FS_ASSIGN_OR_RETURN(const std::optional<std::string> next_image, reader.ReadFrame());
  // An image after other bytes is part of a trailer, such as a depth map.
  if (!next_image || reader.skipped_bytes() > 0) return *std::move(image);
  return Error(v1::INVALID_REQUEST,
               "standard input has several images; only `facespace track -` reads a stream");
}

absl::StatusOr<std::string> ReadImageFile(const std::filesystem::path& path) {
  if (path == "-") {
    static const auto kImage = ReadSingleImageFromStdin();  // --annotate reads it again.
    return kImage;
  }
  absl::StatusOr<std::string> bytes = ReadFile(path, kMaxImageBytes);
  if (GetErrorReason(bytes.status()) != v1::LIMIT_EXCEEDED) return bytes;
  return Error(v1::IMAGE_TOO_LARGE, bytes.status().message());
}

}  // namespace

absl::StatusOr<v1::Input> ReadInput(const Arguments& args, const std::filesystem::path& image) {
  FS_ASSIGN_OR_RETURN(std::string bytes, ReadImageFile(image));
  return MakeInput(args, std::move(bytes));
}

v1::Input MakeInput(const Arguments& args, std::string image_bytes) {
  v1::Input input;
  input.set_image(std::move(image_bytes));
  if (args.face == "largest") input.set_face(v1::FACE_CHOICE_LARGEST);
  if (args.face == "central") input.set_face(v1::FACE_CHOICE_CENTRAL);
  input.set_min_face_size(args.min_face_px);
  if (!args.box.empty()) {
    v1::Box& box = *input.mutable_box();
    box.set_x(args.box[0]);
    box.set_y(args.box[1]);
    box.set_width(args.box[2]);
    box.set_height(args.box[3]);
  }
  if (!args.eyes.empty()) {
    v1::Eyes& eyes = *input.mutable_eyes();
    eyes.mutable_left()->set_x(args.eyes[0]);
    eyes.mutable_left()->set_y(args.eyes[1]);
    eyes.mutable_right()->set_x(args.eyes[2]);
    eyes.mutable_right()->set_y(args.eyes[3]);
  }
  return input;
}

std::string GetImageSource(const Arguments& args, const std::filesystem::path& image) {
  if (args.source) return *args.source;
  if (image == "-") return "";
  const std::string path = std::filesystem::absolute(image).lexically_normal();
  return ToNfc(path) ? path : EscapeForTerminal(path);  // A source must be UTF-8.
}

v1::Thresholds ReadThresholds(const Arguments& args) {
  v1::Thresholds thresholds;
  if (args.false_match_rate) thresholds.set_false_match_rate(*args.false_match_rate);
  if (args.max_distance) thresholds.set_max_distance(*args.max_distance);
  if (args.max_face_distance) thresholds.set_max_face_distance(*args.max_face_distance);
  return thresholds;
}

std::string FormatBox(const v1::Box& box) {
  return Cat(box.x(), ",", box.y(), ",", box.width(), ",", box.height());
}

std::string FormatVerdict(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_MATCH) return "match";
  return verdict == v1::VERDICT_UNKNOWN ? "unknown" : "not a face";
}

int64_t GetImageNumber(const Arguments& args, const std::string& image) {
  return std::ranges::find(args.images, image) - args.images.begin() + 1;
}

absl::StatusOr<std::filesystem::path> GetOutputImagePath(const Arguments& args,
                                                         const std::string& image, int64_t number) {
  std::filesystem::path path = args.file;
  std::error_code ignored;
  if (!absl::EndsWithIgnoreCase(args.file.string(), ".png")) {
    std::filesystem::create_directories(args.file, ignored);
    // The number separates images of one name from different directories.
    path /= Cat(number, "-", std::filesystem::path(image).stem().string(), ".png");
  } else if (args.images.size() > 1 || number > 1) {
    return Error(v1::INVALID_REQUEST, "several images need an output directory, not ",
                 path.string());
  }
  if (std::filesystem::equivalent(path, image, ignored)) {
    return Error(v1::INVALID_REQUEST, "the output ", path.string(),
                 " would replace the input image");
  }
  return path;
}

Annotation MakeAnnotation(const v1::Box& box, std::string label, bool matched) {
  return {{box.x(), box.y(), box.width(), box.height()}, std::move(label), matched};
}

absl::Status WriteAnnotatedImage(const Arguments& args, const std::string& image, int64_t number,
                                 std::string_view image_bytes,
                                 const std::vector<Annotation>& annotations) {
  const absl::Status status = [&]() -> absl::Status {
    FS_ASSIGN_OR_RETURN(const std::filesystem::path path, GetOutputImagePath(args, image, number));
    FS_ASSIGN_OR_RETURN(const std::string png, AnnotateImage(image_bytes, annotations));
    return WriteFileAtomically(path, png);
  }();
  return Annotate(status, "--annotate");
}

void WriteAnnotated(Session& session, const std::string& image,
                    const std::vector<Annotation>& annotations) {
  const Arguments& args = session.args;
  if (args.file.empty()) return;
  const absl::StatusOr<std::string> bytes = ReadImageFile(image);
  const absl::Status status =
      bytes.ok()
          ? WriteAnnotatedImage(args, image, GetImageNumber(args, image), *bytes, annotations)
          : bytes.status();
  if (!status.ok()) session.ReportFailure(image, status);
}

}  // namespace facespace
