// Must not use OpenCV, which would make the `facespace` command load BLAS.

#include "core/locate/annotate.h"

#include <stb/stb_easy_font.h>
#include <unicode/translit.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "core/image/raster.h"
#include "core/image/transform.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using Rgb = std::array<uint8_t, 3>;

constexpr size_t kMaxLabelLength = 40;
constexpr Rgb kMatchColour{60, 210, 90};
constexpr Rgb kNoMatchColour{255, 190, 40};
constexpr Rgb kTextColour{0, 0, 0};

// In font units. A stroke is one unit wide.
constexpr int kLineHeight = 10;
constexpr int kLabelMargin = 2;

void Transliterate(icu::UnicodeString& text) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  UErrorCode error = U_ZERO_ERROR;
  static const std::unique_ptr<icu::Transliterator> kToAscii(
      icu::Transliterator::createInstance("Any-Latin; Latin-ASCII", UTRANS_FORWARD, error));
  if (kToAscii) kToAscii->transliterate(text);
}

void FillBox(const Box& box, Rgb colour, Raster& image) {
  const Box visible = ClipBox(box, image.size);
  for (int y = visible.y; y < visible.y + visible.height; ++y) {
    uint8_t* pixel = &image.pixels[3 * (size_t{1} * y * image.size.width + visible.x)];
    for (int x = 0; x < visible.width; ++x) pixel = std::ranges::copy(colour, pixel).out;
  }
}

// (`x`, `y`) is the top left corner, and `scale` the pixels in a font unit.
void DrawText(std::string text, int x, int y, int scale, Raster& image) {
  // The library's output: each stroke is a rectangle of four vertices, clockwise from the top left.
  struct Vertex {
    float x, y, z;
    uint8_t colour[4];
  };
  constexpr size_t kMaxStrokesPerCharacter = 32;
  std::vector<std::array<Vertex, 4>> strokes(text.size() * kMaxStrokesPerCharacter);
  strokes.resize(stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(),
                                     strokes.size() * sizeof(strokes[0])));
  const auto to_pixels = [scale](float units) { return static_cast<int>(units) * scale; };
  for (const std::array<Vertex, 4>& corners : strokes) {
    FillBox({x + to_pixels(corners[0].x), y + to_pixels(corners[0].y),
             to_pixels(corners[2].x - corners[0].x), to_pixels(corners[2].y - corners[0].y)},
            kTextColour, image);
  }
}

void DrawAnnotation(const Annotation& annotation, Raster& image) {
  const Box box = ClipBox(annotation.box, image.size);
  if (box.width == 0) return;
  const Rgb colour = annotation.matched ? kMatchColour : kNoMatchColour;
  const int scale = std::clamp((box.width + 40) / 64, 1, 20);
  const int line_px = scale + 1;
  FillBox({box.x, box.y, box.width, line_px}, colour, image);
  FillBox({box.x, box.y + box.height - line_px, box.width, line_px}, colour, image);
  FillBox({box.x, box.y, line_px, box.height}, colour, image);
  FillBox({box.x + box.width - line_px, box.y, line_px, box.height}, colour, image);
  std::string text = ToAsciiLabel(annotation.label);
  if (text.empty()) return;

  const int width = (stb_easy_font_width(text.data()) + 2 * kLabelMargin) * scale;
  const int height = (kLineHeight + 2 * kLabelMargin) * scale;
  // Below the box, shifted as needed to stay within the image.
  const int x = std::max(0, std::min(box.x, image.size.width - width));
  const int y = std::max(0, std::min(box.y + box.height, image.size.height - height));
  FillBox({x, y, width, height}, colour, image);
  DrawText(std::move(text), x + kLabelMargin * scale, y + kLabelMargin * scale, scale, image);
}

}  // namespace

std::string ToAsciiLabel(std::string_view label) {
  constexpr size_t kMaxLabelBytes = 16 * kMaxLabelLength;
  icu::UnicodeString text = icu::UnicodeString::fromUTF8(label.substr(0, kMaxLabelBytes));
  Transliterate(text);
  std::string ascii;
  for (int i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    const UChar32 character = text.char32At(i);
    ascii += character >= ' ' && character <= '~' ? static_cast<char>(character) : '?';
  }
  return ascii.size() <= kMaxLabelLength ? ascii : ascii.substr(0, kMaxLabelLength - 3) + "...";
}

absl::StatusOr<std::string> AnnotateImage(std::string_view image_file,
                                          std::span<const Annotation> annotations) {
  FS_ASSIGN_OR_RETURN(Raster image, DecodeRaster(image_file, {.grey = false}));
  for (const Annotation& annotation : annotations) DrawAnnotation(annotation, image);
  return EncodeRaster(image.size, image.channels, image.pixels.data(), {});
}

}  // namespace facespace
