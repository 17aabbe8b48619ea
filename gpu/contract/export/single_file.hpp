// A whole export inside one Python file.
#pragma once

#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// Python that holds `package`, an export's code with its pip package, and builds it when it is
/// run. It then names the package `_kevo`, with those further `modules` of it imported.
std::string single_file_loader(const Problem& problem, Files package,
                               const std::vector<std::string>& modules = {});

}  // namespace kevo
