// JPEG, through libjpeg-turbo.

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <span>
#include <vector>
// After <cstdio>, which these need.
#include <jpeglib.h>
// After jpeglib.h, whose settings determine the message codes.
#include <jerror.h>

#include "core/image/decoders.h"
#include "core/image/orientation.h"

namespace facespace {
namespace {

// Encoders write about ten scans. Each costs a pass over the image, however few bytes it has.
constexpr int kMaxJpegScans = 100;

// One component's samples for a row of MCUs, as jpeg_read_raw_data writes them.
class JpegStrip {
 public:
  JpegStrip(const jpeg_decompress_struct& info, const jpeg_component_info& component)
      : mcu_size_{component.h_samp_factor * component.DCT_scaled_size,
                  component.v_samp_factor * component.DCT_scaled_size},
        luma_mcu_size_{info.max_h_samp_factor * info.min_DCT_scaled_size,
                       info.max_v_samp_factor * info.min_DCT_scaled_size},
        rows_(mcu_size_.height) {
    const size_t row_bytes = size_t{component.width_in_blocks + MAX_SAMP_FACTOR} * DCTSIZE;
    samples_.resize(row_bytes * rows_.size());
    for (size_t y = 0; y < rows_.size(); ++y) rows_[y] = &samples_[y * row_bytes];
  }

  JSAMPARRAY rows() { return rows_.data(); }

  // Copies the samples at every `step_px`th pixel of the strip's luma row `y`.
  void CopyRow(int y, int step_px, std::span<uint8_t> output) const {
    const uint8_t* const row = rows_[y * mcu_size_.height / luma_mcu_size_.height];
    // The distance between the samples, with 16 fractional bits.
    const size_t stride = (size_t{1} << 16) * step_px * mcu_size_.width / luma_mcu_size_.width;
    if (stride == 1 << 16) {
      std::copy_n(row, output.size(), output.data());
    } else if (stride == 2 << 16) {
      for (size_t x = 0; x < output.size(); ++x) output[x] = row[2 * x];
    } else {
      for (size_t x = 0; x < output.size(); ++x) output[x] = row[x * stride >> 16];
    }
  }

 private:
  Size mcu_size_;
  Size luma_mcu_size_;
  std::vector<uint8_t> samples_;
  std::vector<JSAMPROW> rows_;
};

// The end-of-image marker is optional: the reader stops once it has every coefficient, and ignores
// what follows. Missing coefficients are an error.
class JpegReader {
 public:
  JpegReader(std::string_view file, RasterBuilder& builder) : file_(file), builder_(builder) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = OnError;
    errors_.emit_message = OnMessage;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info_); }

  absl::Status Read() {
    FS_RETURN_IF_ERROR(CallLibrary([&] { ReadHeader(); }));
    FS_RETURN_IF_ERROR(builder_.SetSize(info_.image_width, info_.image_height));
    builder_.AddDecoderBytes(EstimateBufferBytes());
    if (builder_.header_only()) return absl::OkStatus();
    builder_.set_orientation(FindOrientation());
    FS_RETURN_IF_ERROR(CallLibrary([&] { jpeg_start_decompress(&info_); }));
    if (info_.buffered_image) FS_RETURN_IF_ERROR(ReadScans());
    FS_RETURN_IF_ERROR(info_.raw_data_out ? ReadPlanes() : ReadRows());
    return EndsInPadding() ? MakeDamagedError("JPEG", "padding replaces the last pixel data")
                           : absl::OkStatus();
  }

 private:
  // The library reports errors by longjmp, so `call` must hold no object with a destructor.
  template <typename Call>
  absl::Status CallLibrary(const Call& call) {
    if (setjmp(error_jump_) != 0) return ConvertError();
    call();
    return absl::OkStatus();
  }

  absl::Status ConvertError() {
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message);
    switch (errors_.msg_code) {
      case JERR_OUT_OF_MEMORY:
        return MakeOutOfMemoryError();
      case JERR_IMAGE_TOO_BIG:
        return Error(v1::IMAGE_TOO_LARGE, "a side of the JPEG image exceeds 65500 pixels");
      case JERR_BAD_PRECISION:
      case JERR_SOF_UNSUPPORTED:
        return MakeUnsupportedVariantError("JPEG", "12-bit, lossless or hierarchical");
      case JERR_CCIR601_NOTIMPL:
      case JERR_CONVERSION_NOTIMPL:
      case JERR_EMPTY_IMAGE:
      case JERR_FRACT_SAMPLE_NOTIMPL:
        return MakeUnsupportedVariantError("JPEG", message);
      default:
        return MakeDamagedError("JPEG", reached_eof_ ? "the pixel data is incomplete" : message);
    }
  }

  void ReadHeader() {
    const DecodeOptions& options = builder_.options();
    jpeg_create_decompress(&info_);
    jpeg_mem_src(&info_, AsBytes(file_), file_.size());
    jpeg_save_markers(&info_, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&info_, TRUE);
    info_.buffered_image = jpeg_has_multiple_scans(&info_);
    if (options.keep_chroma) {
      // The stored planes need neither upsampling nor colour conversion.
      info_.raw_data_out = info_.jpeg_color_space == JCS_YCbCr &&
                           info_.comp_info->h_samp_factor == info_.max_h_samp_factor &&
                           info_.comp_info->v_samp_factor == info_.max_v_samp_factor;
    } else if (options.grey && info_.out_color_space == JCS_RGB) {
      info_.out_color_space = JCS_GRAYSCALE;
    }
    const int side = std::min(info_.image_width, info_.image_height);
    while (options.min_side_px > 0 && info_.scale_denom < 8 &&
           side / static_cast<int>(2 * info_.scale_denom) >= options.min_side_px) {
      info_.scale_denom *= 2;
    }
    jpeg_calc_output_dimensions(&info_);
  }

  std::span<const jpeg_component_info> components() const {
    return {info_.comp_info, static_cast<size_t>(info_.num_components)};
  }

  // The saved markers, a few block rows of samples and, with several scans, all coefficients.
  size_t EstimateBufferBytes() const {
    size_t bytes = 0;
    for (auto* marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      bytes += marker->data_length + 128;
    }
    for (const jpeg_component_info& component : components()) {
      const size_t block_rows = (info_.buffered_image ? component.height_in_blocks : 0) + 8;
      bytes += sizeof(JBLOCK) * (component.width_in_blocks + 8) * block_rows;
    }
    return bytes;
  }

  int FindOrientation() const {
    for (auto* marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<char*>(marker->data), marker->data_length);
      if (data.starts_with("Exif")) return ParseExifOrientation(data);
    }
    return 1;
  }

  // A component has a quantisation table from its first scan on. In a progressive file, `coef_bits`
  // is 0 for each coefficient whose last bit has been scanned.
  bool HasAllCoefficients() const {
    return std::ranges::all_of(components(), [&](const jpeg_component_info& component) {
      if (component.quant_table == nullptr) return false;
      return !info_.progressive_mode ||
             std::ranges::count(info_.coef_bits[component.component_index], 0) == DCTSIZE2;
    });
  }

  // Reads the coefficients of a file that has several scans.
  absl::Status ReadScans() {
    int event = JPEG_REACHED_SOS;
    while (event != JPEG_REACHED_EOI && !(event == JPEG_SCAN_COMPLETED && HasAllCoefficients())) {
      FS_RETURN_IF_ERROR(builder_.options().cancellation.Check());
      FS_RETURN_IF_ERROR(CallLibrary([&] { event = jpeg_consume_input(&info_); }));
      if (info_.input_scan_number > kMaxJpegScans) {
        return Error(v1::IMAGE_TOO_LARGE, "the JPEG file has more than ", kMaxJpegScans, " scans");
      }
    }
    // An encoder may omit coefficients, but then only the end-of-image marker shows that it did.
    if (reached_eof_ && !HasAllCoefficients()) {
      return MakeDamagedError("JPEG", "its last scans are missing");
    }
    return CallLibrary([&] { jpeg_start_output(&info_, info_.input_scan_number); });
  }

  Size GetOutputSize() const {
    return {static_cast<int>(info_.output_width), static_cast<int>(info_.output_height)};
  }

  absl::Status ReadPlanes() {
    const Size size = GetOutputSize();
    builder_.StartScaled(PixelFormat::kGrey, size);
    Chroma& chroma = builder_.StartChroma(/*min_step_px=*/2);
    JpegStrip luma(info_, components()[0]);
    JpegStrip cb(info_, components()[1]);
    JpegStrip cr(info_, components()[2]);
    JSAMPARRAY planes[] = {luma.rows(), cb.rows(), cr.rows()};
    const int strip_height = info_.max_v_samp_factor * info_.min_DCT_scaled_size;
    for (int y = 0; y < size.height; ++y) {
      const int strip_y = y % strip_height;
      if (strip_y == 0) {
        FS_RETURN_IF_ERROR(builder_.options().cancellation.Check());
        FS_RETURN_IF_ERROR(CallLibrary([&] { jpeg_read_raw_data(&info_, planes, strip_height); }));
      }
      FS_RETURN_IF_ERROR(builder_.WriteRow(y, luma.rows()[strip_y]));
      if (y % chroma.step_px != 0) continue;
      const size_t width = chroma.cb.width;
      const size_t start = y / chroma.step_px * width;
      cb.CopyRow(strip_y, chroma.step_px, {&chroma.cb.pixels[start], width});
      cr.CopyRow(strip_y, chroma.step_px, {&chroma.cr.pixels[start], width});
    }
    return absl::OkStatus();
  }

  absl::Status ReadRows() {
    const bool cmyk = info_.out_color_space == JCS_CMYK;
    PixelFormat format = cmyk ? PixelFormat::kRgba : PixelFormat::kRgb;
    if (info_.out_color_space == JCS_GRAYSCALE) format = PixelFormat::kGrey;
    if (GetChannelCount(format) != info_.output_components) {
      return MakeUnsupportedVariantError("JPEG", Cat(info_.output_components, " components"));
    }
    builder_.StartScaled(format, GetOutputSize());
    std::vector<uint8_t> row(size_t{info_.output_width} * info_.output_components);
    JSAMPROW row_pointer = row.data();
    for (JDIMENSION y = 0; y < info_.output_height; ++y) {
      // The builder polls by output pixels, which is too seldom for a downscaled image.
      if (info_.scale_denom > 1) FS_RETURN_IF_ERROR(builder_.options().cancellation.Check());
      FS_RETURN_IF_ERROR(CallLibrary([&] { jpeg_read_scanlines(&info_, &row_pointer, 1); }));
      if (cmyk) ConvertCmykToRgba(row);
      FS_RETURN_IF_ERROR(builder_.WriteRow(y, row.data()));
    }
    return absl::OkStatus();
  }

  // Adobe files, which are nearly all CMYK files, store the channels inverted.
  void ConvertCmykToRgba(std::span<uint8_t> row) const {
    const int invert = info_.saw_Adobe_marker ? 0 : 255;
    for (size_t i = 0; i < row.size(); i += 4) {
      uint8_t* pixel = &row[i];
      for (int c = 0; c < 3; ++c) pixel[c] = (pixel[c] ^ invert) * (pixel[3] ^ invert) / 255;
      pixel[3] = 255;
    }
  }

  // An interrupted download or copy can leave a file of full length whose tail repeats one byte,
  // and that tail decodes as valid Huffman codes. Returns true if the last scan consumed part of
  // such a tail. The library reads up to 8 bytes ahead.
  bool EndsInPadding() const {
    constexpr size_t kMinConsumedBytes = 16;
    constexpr size_t kMinUnreadBytes = 8;
    // A flat image can also end in repeated bytes, but leaves almost none of them unread.
    if (reached_eof_ || info_.src->bytes_in_buffer < kMinUnreadBytes) return false;
    const size_t position = file_.size() - info_.src->bytes_in_buffer;
    const size_t start = position - std::min(position, kMinConsumedBytes);
    return file_.find_first_not_of(file_.back(), start) == std::string_view::npos;
  }

  static void OnError(j_common_ptr info) {
    std::longjmp(static_cast<JpegReader*>(info->client_data)->error_jump_, 1);
  }

  // For missing data the library substitutes zeros and only warns, so all warnings are errors
  // except those that lose no pixels. At the end of the file it inserts an end-of-image marker, and
  // the Huffman decoder raises JWRN_HIT_MARKER if it needs more bits. The arithmetic decoder
  // cannot.
  static void OnMessage(j_common_ptr info, int level) {
    if (level >= 0) return;
    auto* reader = static_cast<JpegReader*>(info->client_data);
    const int code = info->err->msg_code;
    reader->reached_eof_ |= code == JWRN_JPEG_EOF;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_NOT_SEQUENTIAL ||
                          code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                          (code == JWRN_JPEG_EOF && !reader->info_.arith_code);
    if (!harmless) OnError(info);
  }

  std::string_view file_;
  RasterBuilder& builder_;
  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf error_jump_{};
  bool reached_eof_ = false;
};

}  // namespace

absl::Status DecodeJpeg(std::string_view file, RasterBuilder& builder) {
  return JpegReader(file, builder).Read();
}

}  // namespace facespace
