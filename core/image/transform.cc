#include "core/image/transform.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/image/mat.h"

namespace facespace {
namespace {

// Callers parallelise over images, so OpenCV's own thread pool would only add contention.
bool MakeOpenCvSerial() noexcept {
  cv::setNumThreads(0);
  return true;
}
[[maybe_unused]] const bool kOpenCvIsSerial = MakeOpenCvSerial();

// Calls `add(from, to, overlap)` for each overlapping pair of an input and an output pixel, in
// order. An input pixel has length `to_count`, and an output pixel has length `from_count`.
template <typename Add>
void ForEachOverlap(int64_t from_count, int64_t to_count, const Add& add) {
  for (int64_t from = 0, to = 0, start = 0; from < from_count;) {
    const int64_t end = std::min((from + 1) * to_count, (to + 1) * from_count);
    add(from, to, end - start);
    start = end;
    if (end == (from + 1) * to_count) ++from;
    if (end == (to + 1) * from_count) ++to;
  }
}

// Equivalent to cv::INTER_AREA. Merging rows first vectorises, and takes a quarter of the time.
void Downscale(const GreyImage& image, GreyImage& output) {
  cv::Mat1f rows = cv::Mat1f::zeros(output.height, image.width);
  ForEachOverlap(image.height, output.height, [&](int from, int to, float overlap) {
    const uint8_t* const __restrict pixels = &image.pixels[static_cast<size_t>(from) * image.width];
    float* const __restrict sums = rows[to];
    for (int x = 0, width = image.width; x < width; ++x) sums[x] += overlap * pixels[x];
  });
  const cv::Mat1f columns = rows.t();
  cv::Mat1f merged = cv::Mat1f::zeros(output.width, output.height);
  ForEachOverlap(image.width, output.width, [&](int from, int to, float overlap) {
    const float* const __restrict values = columns[from];
    float* const __restrict sums = merged[to];
    for (int y = 0, height = output.height; y < height; ++y) sums[y] += overlap * values[y];
  });
  cv::Mat(merged.t()).convertTo(View(output), CV_8U, 1.0 / image.pixels.size());
}

}  // namespace

cv::Mat View(const GreyImage& image) {
  return {image.height, image.width, CV_8UC1, const_cast<uint8_t*>(image.pixels.data())};
}

GreyImage ToGreyImage(const cv::Mat& mat) {
  GreyImage image = MakeBlankImage({mat.cols, mat.rows});
  mat.copyTo(View(image));
  return image;
}

GreyImage MakeBlankImage(Size size, uint8_t level) {
  return {size.width, size.height,
          std::vector<uint8_t>(static_cast<size_t>(size.width) * size.height, level)};
}

GreyImage Resize(const GreyImage& image, Size size) {
  if (size == Size{image.width, image.height}) return image;
  GreyImage resized = MakeBlankImage(size);
  if (size.width <= image.width && size.height <= image.height) {
    Downscale(image, resized);
  } else {
    cv::resize(View(image), View(resized), {size.width, size.height}, 0, 0, cv::INTER_LINEAR);
  }
  return resized;
}

GreyImage Mirror(const GreyImage& image) {
  GreyImage mirrored = MakeBlankImage({image.width, image.height});
  cv::flip(View(image), View(mirrored), 1);
  return mirrored;
}

GreyImage CropImage(const GreyImage& image, const Box& box) {
  return ToGreyImage(View(image)({box.x, box.y, box.width, box.height}));
}

Chroma ResizeChroma(const Chroma& chroma, const Box& box, Size size) {
  if (chroma.empty()) return {};
  const int left = box.x / chroma.step_px;
  const int top = box.y / chroma.step_px;
  const Box samples{left, top, (box.x + box.width - 1) / chroma.step_px + 1 - left,
                    (box.y + box.height - 1) / chroma.step_px + 1 - top};
  return {Resize(CropImage(chroma.cb, samples), size), Resize(CropImage(chroma.cr, samples), size)};
}

}  // namespace facespace
