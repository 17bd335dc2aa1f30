// A SQLite VFS that keeps stale copies of rows out of the database file.

#ifndef FACESPACE_SERVER_STORE_SCRUBBING_VFS_H_
#define FACESPACE_SERVER_STORE_SCRUBBING_VFS_H_

namespace facespace {

// When SQLite moves rows between pages, it can leave a copy in the old page's unallocated region,
// which secure_delete does not clear. This VFS wraps the default one and zeroes that region in each
// table leaf page written to the database file. Returns the VFS name for sqlite3_open_v2.
const char* RegisterScrubbingVfs();

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_SCRUBBING_VFS_H_
