#include "core/base/unicode.h"
#include "core/train/dataset/dataset.h"
#include "core/train/dataset/pairs.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

void FuzzOneInput(std::string_view bytes) {
  static const Dataset kPeople{{{WriteScratchFile("1.pgm", ""), "a"},
                                {WriteScratchFile("2.pgm", ""), "a"},
                                {WriteScratchFile("3.pgm", ""), "b"}},
                               {}};
  const std::filesystem::path file = WriteScratchFile("list", bytes);
  const absl::StatusOr<Dataset> dataset = ReadDataset(file);
  RequireWellFormedStatus(dataset.status());
  if (dataset.ok()) {
    Require(!dataset->images.empty(), "a data set has an image");
    for (const LabelledImage& image : dataset->images) {
      Require(!image.label.empty() && ToNfc(image.label) == image.label, "a label is text in NFC");
    }
  }
  const auto pairs = ReadPairs(file, kPeople);
  RequireWellFormedStatus(pairs.status());
  for (const ImagePair& pair : pairs.value_or(std::vector<ImagePair>())) {
    Require(std::max(pair.first, pair.second) < kPeople.images.size(),
            "a pair names images of the data");
  }
}

}  // namespace

std::vector<std::string> MakeFuzzSeeds() {
  using std::string_literals::operator""s;
  return {
      "1.pgm;a\n2.pgm;a\n.\\3.pgm;b\n",
      "\uFEFFTitle\r\n\r\nlabel,path,note\r\n\"Doe, J\",1.pgm,x\r\n'=1,2.pgm,\"a \"\"b\"\"\"\r\n",
      "# comment\n1.pgm\tZoe\u0308\nThumbs.db\tb\n",
      "\xFF\xFE"
      "1\0.\0p\0g\0m\0;\0a\0\n\0"s,
      "2\t1\na\t1\t2\na\t1\tb\t3\na\t2\t1\nb\t3\ta\t2\n"};
}

}  // namespace facespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  facespace::FuzzOneInput(facespace::AsText(data, size));
  return 0;
}
