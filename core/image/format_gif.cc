// GIF, through giflib. Only the first frame of an animation is decoded.

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/image/decoders.h"

namespace facespace {
namespace {

int ReadGifBytes(GifFileType* gif, GifByteType* output, int size) {
  return static_cast<int>(
      ConsumeBytes(*static_cast<std::string_view*>(gif->UserData), output, size));
}

absl::Status ConvertGifError(int code) {
  if (code == D_GIF_ERR_NOT_ENOUGH_MEM) return MakeOutOfMemoryError();
  const char* message = GifErrorString(code);
  return MakeDamagedError("GIF", message != nullptr ? message : "it has no frame");
}

// Reads up to the pixels of the first frame, and returns its transparent colour index.
absl::StatusOr<int> SeekGifFrame(GifFileType* gif) {
  GraphicsControlBlock control{};
  control.TransparentColor = NO_TRANSPARENT_COLOR;
  GifRecordType record{};
  while (DGifGetRecordType(gif, &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
    int code = 0;
    GifByteType* block = nullptr;
    if (DGifGetExtension(gif, &code, &block) != GIF_OK) return ConvertGifError(gif->Error);
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr) {
      DGifExtensionToGCB(block[0], block + 1, &control);
    }
    while (block != nullptr) {
      if (DGifGetExtensionNext(gif, &block) != GIF_OK) return ConvertGifError(gif->Error);
    }
  }
  if (record != IMAGE_DESC_RECORD_TYPE || DGifGetImageDesc(gif) != GIF_OK) {
    return ConvertGifError(gif->Error);
  }
  return control.TransparentColor;
}

}  // namespace

absl::Status DecodeGif(std::string_view file, RasterBuilder& builder) {
  int code = 0;
  const auto gif = WrapUnique(DGifOpen(&file, ReadGifBytes, &code),
                              [](GifFileType* opened) { DGifCloseFile(opened, nullptr); });
  if (!gif) return ConvertGifError(code);
  FS_ASSIGN_OR_RETURN(const int transparent_index, SeekGifFrame(gif.get()));
  const GifImageDesc& frame = gif->Image;
  const ColorMapObject* map = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  if (map == nullptr) return MakeUnsupportedVariantError("GIF", "it has no colour table");
  if (frame.Width == 0) return MakeDamagedError("GIF", "its first frame is empty");
  FS_RETURN_IF_ERROR(builder.SetSize(std::max(gif->SWidth, frame.Left + frame.Width),
                                     std::max(gif->SHeight, frame.Top + frame.Height)));
  if (builder.header_only()) return absl::OkStatus();

  std::array<std::array<uint8_t, 4>, 256> palette{};
  for (int i = 0; i < map->ColorCount; ++i) {
    const GifColorType& colour = map->Colors[i];
    if (i != transparent_index) palette[i] = {colour.Red, colour.Green, colour.Blue, 255};
  }
  builder.Start(PixelFormat::kRgba);
  using Passes = std::vector<std::pair<int, int>>;  // The first row and the row step of each.
  const Passes passes = frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}};
  std::vector<GifPixelType> indices(frame.Width);
  std::vector<uint8_t> row(4 * indices.size());
  for (const auto& [first_row, row_step] : passes) {
    for (int y = first_row; y < frame.Height; y += row_step) {
      if (DGifGetLine(gif.get(), indices.data(), frame.Width) != GIF_OK) {
        return ConvertGifError(gif->Error);
      }
      for (int x = 0; x < frame.Width; ++x) std::memcpy(&row[4 * x], palette[indices[x]].data(), 4);
      FS_RETURN_IF_ERROR(builder.WriteRun({frame.Left, frame.Top + y, frame.Width}, row.data()));
    }
  }
  return absl::OkStatus();
}

}  // namespace facespace
