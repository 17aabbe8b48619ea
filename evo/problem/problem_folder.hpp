#pragma once

#include <filesystem>

#include "evo/vocabulary/problem.hpp"

namespace kevo {

/// The text files of a problem folder, given it or its problem.toml, without byte-order marks or
/// carriage returns. Hidden files, binary ones and what builds and editors leave are skipped.
/// Throws Error if there is no problem.toml, or the folder is past the limits of problem_files.hpp.
Files read_problem_folder(const std::filesystem::path& path);

}  // namespace kevo
