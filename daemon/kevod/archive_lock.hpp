// One kevod to an archive. The lock ends with the descriptor, so `kill -9` leaves none behind.
#pragma once

#include "daemon/protocol/descriptor.hpp"
#include "daemon/protocol/folders.hpp"

namespace kevo {

/// None if another kevod has the archive. Makes the state folder. Throws Error.
control::Descriptor try_lock_archive(const Folders& folders);

/// Asks a kevod that was started on demand to hand over. Throws Error if a service has the archive.
control::Descriptor take_over_archive(const Folders& folders);

}  // namespace kevo
