#pragma once

#include <filesystem>

namespace kevo {

/// `name` in the user's folder for kevo's caches. Empty if the environment names no such folder.
std::filesystem::path cache_path(const std::filesystem::path& name);

}  // namespace kevo
