// Restrictions that a process puts on itself, for good, before it touches untrusted code.
// They bind the calling thread and its children. Each does nothing where Linux lacks the means,
// so ask `should_confine` first. Failures throw Error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace kevo::gpu {

/// Whether there is any confinement. Throws Error, with the fix, if some is missing and must not
/// be.
bool should_confine(bool allow_unconfined);

/// Denies every other file. Paths that do not exist are passed over.
void restrict_files(const std::vector<std::filesystem::path>& readable,
                    const std::vector<std::filesystem::path>& writable);

/// The folders from which the dynamic loader reads the system's libraries.
std::vector<std::filesystem::path> system_libraries();

/// For compilers and exports: no sockets, and no reaching into other processes or out of the
/// process group. It binds every thread.
void deny_network_and_other_processes();

enum class Phase { loading, running };

/// For kernels: any system call but memory, time and writing to open descriptors is fatal (SIGSYS).
/// While loading, files may also be opened, as far as `restrict_files` lets them.
void allow_only_computing(Phase phase);

struct ResourceLimits {
  std::uint64_t memory_bytes = 0;
  std::uint64_t file_bytes = 0;
};

/// Also ends the process when its parent does, and makes it the first to go when memory is short.
void limit_resources(const ResourceLimits& limits);

}  // namespace kevo::gpu
