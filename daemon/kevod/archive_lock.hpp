// One kevod to an archive. The lock ends with the descriptor, so `kill -9` leaves none behind.
#pragma once

#include "daemon/protocol/folders.hpp"
#include "util/descriptor.hpp"

namespace kevo {

/// Asks a kevod that was started on demand to hand over. Throws Error if a service has the archive.
/// With `socket_is_ours` that one cannot be asked, but sees by itself that it has been replaced.
Descriptor take_over_archive(const Folders& folders, bool socket_is_ours);

/// Leaves a mark in the lock's file, and returns whether the last holder's was still there.
bool mark_in_use(const Descriptor& lock);
void mark_stopped(const Descriptor& lock);

}  // namespace kevo
