// Combines a grey image and its chroma into RGB. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_COLOUR_H_
#define FACESPACE_CORE_IMAGE_COLOUR_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/image/codec.h"
#include "core/image/grey_image.h"

namespace facespace {

// In each function, `chroma` is empty or has the size of `luma`.

// Desaturates the pixels that lie outside the RGB gamut, and clears `chroma` if all are neutral.
// Afterwards, converting ComposeRgb(luma, chroma) back gives exactly `luma` and `chroma`.
void NormalizeChroma(const GreyImage& luma, Chroma& chroma);

// Returns interleaved RGB, with each channel clamped to [0, 255].
std::vector<uint8_t> ComposeRgb(const GreyImage& luma, const Chroma& chroma);

// Returns an RGB file, or a grey one if `chroma` is empty.
std::string EncodeColourPng(const GreyImage& luma, const Chroma& chroma,
                            const PngOptions& options = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_COLOUR_H_
