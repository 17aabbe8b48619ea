// Private to store/.
#pragma once

#include "store/database.hpp"

namespace kevo {

/// Brings an archive of an earlier format up to `archive_format`. It only adds keys, and the new
/// number is written last, so one that is cut short is simply done again.
void upgrade(Database& database);

}  // namespace kevo
