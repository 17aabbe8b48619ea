#pragma once

#include <filesystem>

#include "daemon/protocol/replies.hpp"

namespace kevo::cli {

struct Restored {
  api::ArchiveCheck check;
  std::string archive;
  std::optional<std::string> replaced;  ///< Where the archive that was there is now.
};

/// Puts a verified copy of the backup in the archive's place, and keeps what was there beside it.
/// The present archive is never opened, so it may be damaged.
Restored restore_archive(std::filesystem::path backup);

}  // namespace kevo::cli
