// Files that a power cut leaves either whole or absent. Both throw Error, naming the path.
#pragma once

#include <filesystem>

namespace kevo {

/// A folder's own list of names, or a file's content.
void flush_to_disk(const std::filesystem::path& path);

/// Puts `draft`, a file or a folder of files, on disk and then renames it.
void publish(const std::filesystem::path& draft, const std::filesystem::path& name);

}  // namespace kevo
