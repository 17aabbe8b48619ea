#pragma once

#include <filesystem>

#include "evo/types/problem.hpp"

namespace kevo {

/// The text files under a folder, without byte-order marks or carriage returns, and its data
/// files. Hidden files, other binary ones and what builds and editors leave are skipped.
/// Throws Error past the limits of problem_files.hpp.
Files read_text_folder(const std::filesystem::path& folder);

/// The same for a problem, given its folder or its problem.toml. Throws Error if there is none.
Files read_problem_folder(const std::filesystem::path& path);

}  // namespace kevo
