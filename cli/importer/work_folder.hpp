// A work folder, which `kevo capture` writes: a model's problems, and the capture.json that lists
// them.
#pragma once

#include <string>
#include <vector>

namespace kevo::cli {

bool is_work_folder(const std::string& folder);

/// The folders of its problems, less any that the user has removed. Throws Error if none is left.
std::vector<std::string> problem_folders(const std::string& work_folder);

}  // namespace kevo::cli
