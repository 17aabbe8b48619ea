// Each exported folder has a receipt: the hash of every file that kevo wrote there, as it wrote it.
#pragma once

#include <filesystem>
#include <map>

#include "evo/types/problem.hpp"

namespace kevo::cli {

/// Writes the folders, and removes the unedited files of an earlier export that this one lacks.
/// Throws Error, having changed nothing, if anything that kevo did not write is in the way.
void write_export_folders(const std::map<std::filesystem::path, Files>& folders);

}  // namespace kevo::cli
