#include <set>

#include "core/base/file.h"
#include "core/image/transform.h"
#include "core/locate/crop.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// Larger images are valid but slow, so they are skipped.
constexpr int64_t kMaxFuzzedPixels = 1 << 20;

void FuzzOneInput(std::string_view bytes) {
  const absl::StatusOr<Size> header_size = PeekImageSize(bytes);
  RequireWellFormedStatus(header_size.status());
  if (header_size.ok() && int64_t{header_size->width} * header_size->height > kMaxFuzzedPixels)
    return;
  const absl::StatusOr<DecodedImage> file = DecodeReduced(bytes, bytes.size() % 2 * 64);
  RequireWellFormedStatus(file.status());
  if (!file.ok()) return;
  const GreyImage& image = file->image;
  Require(
      image.width > 0 && image.height > 0 && std::ssize(image.pixels) == image.width * image.height,
      "a decoded image has all its pixels");
  Require(header_size.ok() && header_size->width * header_size->height ==
                                  file->full_size.width * file->full_size.height,
          "the size is known before decoding");
  for (const Point point : ParseLandmarkNote(*file).value_or(Landmarks{})) {
    Require(point.x >= 0 && point.y >= 0, "landmarks lie in the crop");
  }
}

}  // namespace

std::vector<std::string> MakeFuzzSeeds() {
  std::vector<std::string> seeds = {
      "P5\n# a comment\n3 2\n255\nabcdef", "P2 3 1 1023\n0 512 1023\n", "P6 1 2 255\nabcdef",
      EncodePng(MakeBlankImage({5, 7}, 90), {.compress = false}),
      SerializeCrop(
          {MakeBlankImage(kCropSize),
           Landmarks{{{35, 72}, {48, 72}, {79, 72}, {92, 72}, {64, 99}, {50, 115}, {78, 115}}}})};
  std::set<std::filesystem::path> files;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(GetDataPath("formats/same-face"), ignored)) {
    if (entry.file_size() < 256 << 10) files.insert(entry.path());
  }
  for (const auto& file : files) seeds.push_back(ValueOrThrow(ReadFile(file, 256 << 10)));
  return seeds;
}

}  // namespace facespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  facespace::FuzzOneInput(facespace::AsText(data, size));
  return 0;
}
