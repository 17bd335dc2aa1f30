#include "server/store/scrubbing_vfs.h"

#include <sqlite3.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <vector>

namespace facespace {
namespace {

// See "B-tree Pages" in SQLite's file format. Only table leaf pages hold rows, and no other page
// starts with this byte: overflow and free-list pages start with a page number, whose first byte is
// lower in any file under 3 TB, and the pointer-map pages of auto_vacuum start with 1 to 5.
constexpr uint8_t kTableLeafPageType = 13;
constexpr int kLeafHeaderBytes = 8;

sqlite3_vfs* base_vfs = nullptr;
const sqlite3_io_methods* base_methods = nullptr;

int WriteScrubbed(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const auto* const page = static_cast<const uint8_t*>(data);
  if (page[0] != kTableLeafPageType) {
    return base_methods->xWrite(file, data, size, offset);
  }
  const int cell_count = page[3] << 8 | page[4];
  const int gap_end = std::min(page[5] << 8 | page[6], size);
  const int gap_begin = std::min(kLeafHeaderBytes + 2 * cell_count, gap_end);
  std::vector<uint8_t> scrubbed(page, page + size);
  std::fill(scrubbed.begin() + gap_begin, scrubbed.begin() + gap_end, 0);
  return base_methods->xWrite(file, scrubbed.data(), size, offset);
}

int OpenScrubbed(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags,
                 int* out_flags) {
  const int code = base_vfs->xOpen(base_vfs, name, file, flags, out_flags);
  if (code != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) return code;
  static const sqlite3_io_methods kMethods = [file] {
    base_methods = file->pMethods;
    sqlite3_io_methods methods = *base_methods;
    methods.xWrite = WriteScrubbed;
    return methods;
  }();
  file->pMethods = &kMethods;
  return code;
}

}  // namespace

const char* RegisterScrubbingVfs() {
  static sqlite3_vfs vfs;
  static std::once_flag once;
  std::call_once(once, [] {
    base_vfs = sqlite3_vfs_find(nullptr);
    vfs = *base_vfs;
    vfs.zName = "facespace";
    vfs.xOpen = OpenScrubbed;
    sqlite3_vfs_register(&vfs, /*makeDflt=*/0);
  });
  return vfs.zName;
}

}  // namespace facespace
