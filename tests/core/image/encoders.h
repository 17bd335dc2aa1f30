// Test images, and encoders that write them with options that the product never uses.

#ifndef FACESPACE_TESTS_CORE_IMAGE_ENCODERS_H_
#define FACESPACE_TESTS_CORE_IMAGE_ENCODERS_H_

#include <libheif/heif.h>

#include <string>

#include "core/image/raster.h"

namespace facespace {

// A smooth RGB image without any symmetry, so that lossy codecs keep it and flips change it.
Raster MakeColourImage(Size size);

GreyImage ToGrey(const Raster& image);

// Returns the mean absolute difference, or infinity if the sizes differ.
double ComputeMeanDifference(const GreyImage& a, const GreyImage& b);

struct JpegOptions {
  bool progressive = false;
  bool scan_per_component = false;
  bool optimize_huffman = false;
  bool arithmetic = false;
  int restart_interval = 0;
  Size luma_sampling{2, 2};  // The luma samples in a block of one chroma sample.
};
std::string EncodeJpeg(const Raster& image, const JpegOptions& options = {});

struct HeifOptions {
  heif_compression_format codec = heif_compression_HEVC;
  int bit_depth = 8;
  heif_orientation orientation = heif_orientation_normal;
  int tile_px = 0;  // If positive, the image is a grid of square tiles.
};
std::string EncodeHeif(const Raster& image, const HeifOptions& options = {});

std::string EncodeWebp(const Raster& image, bool lossless);

}  // namespace facespace

#endif  // FACESPACE_TESTS_CORE_IMAGE_ENCODERS_H_
