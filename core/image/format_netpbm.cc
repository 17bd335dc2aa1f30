// PGM, PBM and PPM, through libnetpbm.

#include <netpbm/pam.h>

#include <csetjmp>
#include <cstdio>
#include <mutex>

#include "core/image/decoders.h"

namespace facespace {
namespace {

// The value of PAM_STRUCT_SIZE, without that macro's null pointer dereference.
constexpr int kPamHeaderBytes = offsetof(pam, tuple_type) + sizeof(pam::tuple_type);

// The library reports errors by longjmp through a global, so calls are serialised and `call` must
// hold no object with a destructor. Each call reads a header or one row.
template <typename Call>
absl::Status CallNetpbm(const Call& call) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  pm_setusererrormsgfn([](const char* /*message*/) {});  // Messages may quote pixels.
  std::jmp_buf error_jump;
  pm_setjmpbuf(&error_jump);
  if (setjmp(error_jump) != 0)
    return MakeDamagedError("PGM", "its header or its samples are invalid");
  call();
  return absl::OkStatus();
}

absl::Status ReadNetpbmRows(const pam& header, RasterBuilder& builder) {
  tuple* tuples = nullptr;
  FS_RETURN_IF_ERROR(CallNetpbm([&] { tuples = pnm_allocpamrow(&header); }));
  const auto tuples_owner = WrapUnique(tuples, [](tuple* owned) { pnm_freepamrow(owned); });
  std::vector<uint8_t> row(size_t{header.depth} * header.width);
  for (int y = 0; y < header.height; ++y) {
    FS_RETURN_IF_ERROR(CallNetpbm([&] { pnm_readpamrow(&header, tuples); }));
    uint8_t* output = row.data();
    for (int x = 0; x < header.width; ++x) {
      for (unsigned c = 0; c < header.depth; ++c) {
        *output++ = pnm_scalesample(tuples[x][c], header.maxval, 255);
      }
    }
    FS_RETURN_IF_ERROR(builder.WriteRow(y, row.data()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DecodeNetpbm(std::string_view file, RasterBuilder& builder) {
  char buffer[256];  // Small, so that reading the header does not also copy the pixels.
  const auto stream = WrapUnique(fmemopen(const_cast<char*>(file.data()), file.size(), "r"),
                                 [](FILE* opened) { std::fclose(opened); });
  if (!stream) return MakeOutOfMemoryError();
  std::setvbuf(stream.get(), buffer, _IOFBF, sizeof buffer);
  pam header{};
  FS_RETURN_IF_ERROR(CallNetpbm([&] { pnm_readpaminit(stream.get(), &header, kPamHeaderBytes); }));
  FS_RETURN_IF_ERROR(builder.SetSize(header.width, header.height));
  // A row as tuples, as stored (two bytes a sample) and as bytes.
  builder.AddDecoderBytes((sizeof(tuple) + (sizeof(sample) + 3) * header.depth) * header.width);
  if (builder.header_only()) return absl::OkStatus();

  const std::string_view samples = file.substr(std::ftell(stream.get()));
  const size_t pixel_count = static_cast<size_t>(header.width) * header.height;
  if (samples.size() < (header.format == RPBM_FORMAT ? pixel_count / 8 : pixel_count)) {
    return MakeDamagedError("PGM", "it has too few bytes for its size");
  }
  const bool stores_bytes = (header.format == RPGM_FORMAT || header.format == RPPM_FORMAT) &&
                            header.maxval == 255 && samples.size() >= pixel_count * header.depth;
  const bool grey = header.depth == 1;
  if (stores_bytes && grey == builder.options().grey) {
    builder.CopyPixels(AsBytes(samples));
    return absl::OkStatus();
  }
  builder.Start(grey ? PixelFormat::kGrey : PixelFormat::kRgb);
  if (!stores_bytes) return ReadNetpbmRows(header, builder);
  const size_t row_bytes = size_t{header.depth} * header.width;
  for (int y = 0; y < header.height; ++y) {
    FS_RETURN_IF_ERROR(builder.WriteRow(y, AsBytes(samples) + y * row_bytes));
  }
  return absl::OkStatus();
}

}  // namespace facespace
