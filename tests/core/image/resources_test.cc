// Cancellation and memory use of the decoders.

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "core/base/file.h"
#include "proto/limits.h"
#include "tests/core/image/encoders.h"
#include "tests/support/files.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

using NamedFiles = std::vector<std::pair<std::string, std::string>>;

const NamedFiles& GetLargeFiles() {
  static const NamedFiles kFiles = [] {
    const Raster image = MakeColourImage({2000, 1500});
    return NamedFiles{
        {"JPEG", EncodeJpeg(image)},
        {"progressive JPEG", EncodeJpeg(image, {.progressive = true})},
        {"PNG", EncodeRaster(image.size, 3, image.pixels.data(), {})},
        {"PPM", "P6 2000 1500 255\n" + std::string(image.pixels.begin(), image.pixels.end())},
        {"WebP", EncodeWebp(image, /*lossless=*/false)},
        {"HEIC", EncodeHeif(image)},
        {"HEIC grid", EncodeHeif(image, {.tile_px = 512})},
        {"AVIF", EncodeHeif(image, {.codec = heif_compression_AV1, .bit_depth = 10})}};
  }();
  return kFiles;
}

// Returns how far the resident memory peaks above its starting level during a decoding.
double MeasureDecodeBytes(std::string_view file, int min_side_px) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const double initial_mib = GetResidentMib(getpid());
  ValueOrThrow(DecodeReduced(file, min_side_px));
  return (GetPeakResidentMib(getpid()) - initial_mib) * (1 << 20);
}

TEST(Cancellation, StopsEveryDecoderWithTheTokensError) {
  for (const auto& [name, file] : GetLargeFiles()) {
    int poll_count = 0;
    const CancellationToken token(
        [&] { return ++poll_count < 5 ? absl::OkStatus() : absl::CancelledError("stop"); });
    EXPECT_EQ(DecodeImage(file, token).status(), absl::CancelledError("stop")) << name;
    EXPECT_LT(poll_count, 20) << name;
  }
}

class DecoderMemory : public testing::Test {
 protected:
  void SetUp() override {
#ifdef FACESPACE_SANITIZED
    GTEST_SKIP() << "the sanitizers replace the allocator";
#endif
  }
};

TEST_F(DecoderMemory, StaysWithinTheEstimate) {
  for (const auto& [name, file] : GetLargeFiles()) {
    for (const int min_side_px : {0, 700}) {
      EXPECT_LT(MeasureDecodeBytes(file, min_side_px),
                ValueOrThrow(EstimateDecodeBytes(file, min_side_px)))
          << name;
    }
  }
}

TEST_F(DecoderMemory, IsSmallForA119MegapixelPng) {
  REQUIRE_DATA("formats/reported");
  const std::string file =
      ValueOrThrow(ReadFile(GetDataPath("formats/reported/png-119mp.png"), kMaxImageBytes));
  EXPECT_LT(MeasureDecodeBytes(file, 700), 30e6);
  EXPECT_LT(ValueOrThrow(EstimateDecodeBytes(file, 700)), 250e6);
}

// Limits the address space of this process, and uses up the memory that its allocator holds free.
class ScopedMemoryLimit {
 public:
  explicit ScopedMemoryLimit(size_t headroom_bytes) {
    ballast_.reserve(1 << 16);
    getrlimit(RLIMIT_AS, &original_);
    size_t page_count = 0;
    std::ifstream("/proc/self/statm") >> page_count;
    rlimit limit{page_count * getpagesize(), original_.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
    do {
      ballast_.emplace_back(new (std::nothrow) char[64 << 10]);
    } while (ballast_.back() != nullptr);
    limit.rlim_cur += headroom_bytes;
    setrlimit(RLIMIT_AS, &limit);
  }
  ScopedMemoryLimit(const ScopedMemoryLimit&) = delete;
  ScopedMemoryLimit& operator=(const ScopedMemoryLimit&) = delete;
  ~ScopedMemoryLimit() { setrlimit(RLIMIT_AS, &original_); }

 private:
  rlimit original_{};
  std::vector<std::unique_ptr<char[]>> ballast_;
};

TEST_F(DecoderMemory, ReportsExhaustionAsRetryable) {
  for (const auto& [name, file] : GetLargeFiles()) {
    const GreyImage expected = ValueOrThrow(DecodeImage(file));
    const auto decode_with = [&](size_t headroom_bytes) {
      const ScopedMemoryLimit limit(headroom_bytes);
      return DecodeImage(file);
    };
    size_t headroom_bytes = 1 << 20;
    absl::StatusOr<GreyImage> image = decode_with(headroom_bytes);
    EXPECT_FALSE(image.ok()) << name;
    while (!image.ok()) {
      ASSERT_TRUE(FailsWith(image, v1::OVERLOADED, "memory")) << name << " " << headroom_bytes;
      ASSERT_LT(headroom_bytes, 1 << 30) << name;
      image = decode_with(headroom_bytes += headroom_bytes / 4);
    }
    EXPECT_TRUE(*image == expected) << name << " " << headroom_bytes;
  }
}

}  // namespace
}  // namespace facespace
