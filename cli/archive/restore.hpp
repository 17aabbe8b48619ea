#pragma once

#include <filesystem>

#include "evo/types/json.hpp"

namespace kevo::cli {

/// Puts a verified copy of the backup in the archive's place, and keeps what was there beside it.
/// The present archive is never opened, so it may be damaged. Returns what `verify` counted, with
/// `archive` and `replaced`.
Json restore_archive(std::filesystem::path backup);

}  // namespace kevo::cli
