#pragma once

#include "evo/settings/setting.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

/// Reads the `[[headers]]` tables, and hashes the headers that they name.
std::vector<HeaderFolder> parse_header_folders(const Setting& tables, const Files& files);

/// Hashes the headers again, as they are now. Throws Error if a folder is gone, has no headers or
/// is too large.
void rehash_headers(Problem& problem);

}  // namespace kevo
