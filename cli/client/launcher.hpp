#pragma once

#include "daemon/protocol/folders.hpp"

namespace kevo::cli {

/// Starts `kevod --on-demand`, and returns once it listens or has found the archive taken.
/// Throws Error with kevod's own message if it cannot start.
void launch_daemon(const Folders& folders);

}  // namespace kevo::cli
