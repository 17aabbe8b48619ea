// Tells what the machine did to a child process from what the child did. The first is an Error,
// after which the daemon tries again; only the second may become a verdict.
#pragma once

#include <sys/types.h>

#include <string_view>

namespace kevo::gpu {

/// Throws Error if the process ended by a signal that only another process sends, as the
/// out-of-memory killer does. `what` names the process.
void throw_if_killed_from_outside(int wait_status, std::string_view what);

/// The processor time that it has used, which stands still while the machine is busy or suspended.
double cpu_seconds(pid_t process);

/// Whether it waits by its own choice, and not for a processor or a disk.
bool is_asleep(pid_t process);

}  // namespace kevo::gpu
