// Creates a store from an archive.

#ifndef FACESPACE_SERVER_STORE_RESTORE_H_
#define FACESPACE_SERVER_STORE_RESTORE_H_

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "server/store/schema.h"

namespace facespace {

// Builds the new store beside any existing one and renames it into place, so a failure changes
// nothing. Fails as ReadArchive does, or with IN_USE if a server is running on `directory`, if it
// has a store and `overwrite` is false, or if an export would replace a store that has data.
absl::Status Restore(const std::filesystem::path& archive, const std::filesystem::path& directory,
                     bool overwrite, const FormatOptions& format = {});

// The same for the PostgreSQL database at `url`, in one transaction. Running replicas load the new
// store before they respond again.
absl::Status RestoreToDatabase(const std::filesystem::path& archive, const std::string& url,
                               bool overwrite, const FormatOptions& format = {});

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_RESTORE_H_
