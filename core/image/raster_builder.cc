#include "core/image/raster_builder.h"

#include <algorithm>

#include "core/image/orientation.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// A few tenths of a millisecond of PNG decoding.
constexpr int64_t kPixelsPerPoll = 1 << 15;

// Block averaging saves memory but no decoding time, so it stops where the smallest detectable face
// still has enough pixels for a sharp crop, and FindFaces needs no second decoding.
constexpr int kMinAveragedSidePx = 2500;
constexpr int kMaxScaleShift = 3;

// Up to this side the chroma has the full resolution, so that a stored crop decodes exactly.
constexpr int kMaxFullChromaSidePx = 512;

// Copies every `input_step`th byte to every `output_step`th.
void CopyStrided(const uint8_t* __restrict input, int input_step, int count,
                 uint8_t* __restrict output, int output_step) {
  // The common cases have constant steps, which vectorise.
  if (input_step == 1 && output_step == 1) {
    std::copy_n(input, count, output);
  } else if (input_step == 2 && output_step == 1) {
    for (int i = 0; i < count; ++i) output[i] = input[2 * i];
  } else {
    for (int i = 0; i < count; ++i) output[i * output_step] = input[i * input_step];
  }
}

template <int kShift>
void AccumulateBlocks(const uint8_t* __restrict levels, int block_count,
                      uint16_t* __restrict sums) {
  for (int block = 0; block < block_count; ++block) {
    for (int i = 0; i < 1 << kShift; ++i) sums[block] += 255 - levels[(block << kShift) + i];
  }
}

}  // namespace

absl::Status RasterBuilder::SetSize(int64_t width, int64_t height) {
  FS_RETURN_IF_ERROR(CheckImageSize(width, height));
  header_.size = {static_cast<int>(width), static_cast<int>(height)};
  return absl::OkStatus();
}

void RasterBuilder::SetOutputSize(Size size) {
  raster_.size = size;
  raster_.channels = options_.grey ? 1 : 3;
  raster_.full_size = header_.size;
}

void RasterBuilder::Start(PixelFormat format) {
  const auto [width, height] = header_.size;
  if (options_.grey && options_.min_side_px > 0) {
    const int min_side_px = std::max(options_.min_side_px, kMinAveragedSidePx);
    while (scale_shift_ < kMaxScaleShift &&
           std::min(width, height) >> (scale_shift_ + 1) >= min_side_px) {
      ++scale_shift_;
    }
  }
  StartScaled(format, {((width - 1) >> scale_shift_) + 1, ((height - 1) >> scale_shift_) + 1});
  input_width_ = width;
  if (scale_shift_ > 0) block_sums_.resize(raster_.pixels.size());
}

void RasterBuilder::StartScaled(PixelFormat format, Size scaled_size) {
  format_ = format;
  input_width_ = scaled_size.width;
  SetOutputSize(scaled_size);
  raster_.pixels.assign(size_t{1} * scaled_size.width * scaled_size.height * raster_.channels, 255);
  if (options_.keep_chroma && format != PixelFormat::kGrey) {
    StartChroma(std::max(scaled_size.width, scaled_size.height) > kMaxFullChromaSidePx ? 2 : 1);
  }
}

Chroma& RasterBuilder::StartChroma(int min_step_px) {
  Chroma& chroma = raster_.chroma;
  for (chroma.step_px = min_step_px;; chroma.step_px *= 2) {
    chroma.cb.width = (raster_.size.width - 1) / chroma.step_px + 1;
    chroma.cb.height = (raster_.size.height - 1) / chroma.step_px + 1;
    const size_t sample_count = static_cast<size_t>(chroma.cb.width) * chroma.cb.height;
    if (sample_count > kMaxChromaSamples) continue;
    chroma.cb.pixels.assign(sample_count, kNeutralChroma);
    chroma.cr = chroma.cb;
    return chroma;
  }
}

void RasterBuilder::CopyPixels(const uint8_t* pixels) {
  const Size size = header_.size;
  SetOutputSize(size);
  raster_.pixels.assign(pixels, pixels + size_t{1} * size.width * size.height * raster_.channels);
}

absl::Status RasterBuilder::WriteRow(int y, const uint8_t* pixels) {
  return WriteRun({.y = y, .pixel_count = input_width_}, pixels);
}

absl::Status RasterBuilder::WriteRun(const PixelRun& run, const uint8_t* pixels) {
  const size_t channels = raster_.channels;
  if (scale_shift_ > 0) {
    converted_.resize(run.pixel_count);
    ConvertRun(pixels, run.pixel_count, converted_.data());
    AccumulateRun(run);
  } else {
    uint8_t* output = &raster_.pixels[(size_t{1} * run.y * input_width_ + run.x) * channels];
    if (run.x_step == 1) {
      ConvertRun(pixels, run.pixel_count, output);
    } else {
      converted_.resize(run.pixel_count * channels);
      ConvertRun(pixels, run.pixel_count, converted_.data());
      for (size_t c = 0; c < channels; ++c) {
        for (size_t i = 0; i < converted_.size(); i += channels) {
          output[i * run.x_step + c] = converted_[i + c];
        }
      }
    }
  }
  if (options_.keep_chroma && format_ != PixelFormat::kGrey) SampleChroma(run, pixels);
  pixels_since_poll_ += run.pixel_count;
  if (pixels_since_poll_ < kPixelsPerPoll) return absl::OkStatus();
  pixels_since_poll_ = 0;
  return options_.cancellation.Check();
}

void RasterBuilder::ConvertRun(const uint8_t* pixels, int pixel_count, uint8_t* output) const {
  (options_.grey ? ConvertToGrey : ConvertToRgb)(format_, pixels, pixel_count, output);
}

// A chroma sample is the colour of the top left pixel that it covers. All steps are powers of two.
void RasterBuilder::SampleChroma(const PixelRun& run, const uint8_t* pixels) {
  Chroma& chroma = raster_.chroma;
  const int step_px = chroma.step_px << scale_shift_;
  const int gap_px = (step_px - run.x % step_px) % step_px;
  const int first = gap_px / run.x_step;
  if (run.y % step_px != 0 || gap_px % run.x_step != 0 || first >= run.pixel_count) return;
  converted_.resize(size_t{2} * run.pixel_count);
  uint8_t* const cb = converted_.data();
  uint8_t* const cr = cb + run.pixel_count;
  ConvertToChroma(format_, pixels, run.pixel_count, cb, cr);
  const int input_step = std::max(step_px / run.x_step, 1);
  const int output_step = std::max(run.x_step / step_px, 1);
  const int count = (run.pixel_count - 1 - first) / input_step + 1;
  const size_t start =
      static_cast<size_t>(run.y / step_px) * chroma.cb.width + (run.x + gap_px) / step_px;
  CopyStrided(cb + first, input_step, count, &chroma.cb.pixels[start], output_step);
  CopyStrided(cr + first, input_step, count, &chroma.cr.pixels[start], output_step);
}

void RasterBuilder::AccumulateRun(const PixelRun& run) {
  uint16_t* sums = &block_sums_[static_cast<size_t>(run.y >> scale_shift_) * raster_.size.width];
  int i = 0;
  if (run.x == 0 && run.x_step == 1) {
    constexpr decltype(&AccumulateBlocks<1>) kKernels[kMaxScaleShift] = {
        AccumulateBlocks<1>, AccumulateBlocks<2>, AccumulateBlocks<3>};
    const int block_count = run.pixel_count >> scale_shift_;
    kKernels[scale_shift_ - 1](converted_.data(), block_count, sums);
    i = block_count << scale_shift_;
  }
  for (; i < run.pixel_count; ++i) {
    sums[(run.x + i * run.x_step) >> scale_shift_] += 255 - converted_[i];
  }
}

void RasterBuilder::AverageBlocks() {
  const int side = 1 << scale_shift_;
  size_t index = 0;
  for (int y = 0; y < header_.size.height; y += side) {
    const int row_count = std::min(side, header_.size.height - y);
    for (int x = 0; x < header_.size.width; x += side, ++index) {
      const int area = row_count * std::min(side, header_.size.width - x);
      raster_.pixels[index] = 255 - (block_sums_[index] + area / 2) / area;
    }
  }
  block_sums_ = std::vector<uint16_t>();
}

absl::StatusOr<Raster> RasterBuilder::Finish() && {
  if (scale_shift_ > 0) AverageBlocks();
  FS_RETURN_IF_ERROR(ApplyOrientation(orientation_, options_.cancellation, raster_));
  return std::move(raster_);
}

}  // namespace facespace
