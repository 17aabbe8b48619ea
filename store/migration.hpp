// Private to store/.
#pragma once

#include "store/archive.hpp"

namespace kevo {

/// Brings an archive of format 2 up to `archive_format`. Each batch replaces old records by new
/// ones, so a migration that is cut short goes on where it stopped.
void migrate(Archive& archive);

}  // namespace kevo
