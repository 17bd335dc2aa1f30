// Builds requests from image files, and formats responses as text and annotated images.

#ifndef FACESPACE_CLIENT_CLI_IMAGES_H_
#define FACESPACE_CLIENT_CLI_IMAGES_H_

#include <filesystem>
#include <string>
#include <type_traits>
#include <vector>

#include "client/cli/batcher.h"
#include "core/locate/annotate.h"

namespace facespace {

// Builds an input from an encoded image and the face selection flags in `args`.
v1::Input MakeInput(const Arguments& args, std::string image_bytes);

// The same for the file `image`. "-" is standard input, which must hold a single image.
absl::StatusOr<v1::Input> ReadInput(const Arguments& args, const std::filesystem::path& image);

v1::Thresholds ReadThresholds(const Arguments& args);

// The value of --source, or else the absolute path of `image`. Standard input has none.
std::string GetImageSource(const Arguments& args, const std::filesystem::path& image);

// `request` with `image` as its input, and as its source if it can store a face.
template <typename Request>
absl::StatusOr<Request> WithImage(const Arguments& args, Request request,
                                  const std::filesystem::path& image) {
  FS_ASSIGN_OR_RETURN(*request.mutable_input(), ReadInput(args, image));
  if constexpr (std::is_same_v<Request, v1::EnrollRequest>) {
    request.set_source(GetImageSource(args, image));
  } else if constexpr (std::is_same_v<Request, v1::IdentifyRequest>) {
    if (request.learn()) request.set_source(GetImageSource(args, image));
  }
  return request;
}

// Sends `request` once for each of the arguments' images.
template <typename Request, typename Response>
absl::Status ForEachImage(Session& session, const Request& request,
                          typename Batcher<Request, Response>::Send send,
                          typename Batcher<Request, Response>::PrintResult print,
                          size_t batch_items = kImagesPerBatch) {
  const Arguments& args = session.args;
  Batcher<Request, Response> batcher(session, args.images.size(), batch_items, std::move(send),
                                     std::move(print));
  for (const std::string& image : args.images) {
    FS_RETURN_IF_ERROR(batcher.Add(image, WithImage(args, request, image)));
  }
  return batcher.Flush();
}

// Formats `box` as --box accepts it.
std::string FormatBox(const v1::Box& box);

std::string FormatVerdict(v1::Verdict verdict);

// The 1-based position of `image` in `args.images`.
int64_t GetImageNumber(const Arguments& args, const std::string& image);

// The output path for the `number`th input `image`: `args.file` if it ends in .png, or else a file
// in that directory. Fails if the path is the input itself.
absl::StatusOr<std::filesystem::path> GetOutputImagePath(const Arguments& args,
                                                         const std::string& image, int64_t number);

Annotation MakeAnnotation(const v1::Box& box, std::string label, bool matched);

// Draws `annotations` on `image_bytes`, and writes the result to GetOutputImagePath.
absl::Status WriteAnnotatedImage(const Arguments& args, const std::string& image, int64_t number,
                                 std::string_view image_bytes,
                                 const std::vector<Annotation>& annotations);

// The same for the file `image`, reporting a failure to `session`. Does nothing without --annotate.
void WriteAnnotated(Session& session, const std::string& image,
                    const std::vector<Annotation>& annotations);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_IMAGES_H_
