// The two plain files beside RocksDB's. Private to store/.
#pragma once

#include <cstdint>
#include <filesystem>

namespace kevo::sidecar_files {

/// FORMAT is a plain file because opening a RocksDB database already changes it. Throws Error if it
/// is missing, or newer than this build reads.
int read_format(const std::filesystem::path& folder);
void write_format(const std::filesystem::path& folder, int format);

/// WRITES counts the writes that are known to be on disk. RocksDB takes a log that has been cut or
/// removed for one that never was, and would open as if the archive had always been that small.
std::uint64_t read_writes(const std::filesystem::path& folder);
void write_writes(const std::filesystem::path& folder, std::uint64_t count);

}  // namespace kevo::sidecar_files
