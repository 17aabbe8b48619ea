#pragma once

#include <set>
#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// The problem's text files less the stray ones: those that kevo knows by name, and all that these
/// include, import or name.
Files used_files(const Problem& problem);

/// The listed baselines' Python files that nothing else imports, and so decide no verdict.
std::set<std::string> only_raced_files(const Problem& problem);

/// A warning for each unused file whose name is nearly one that kevo knows.
std::vector<std::string> misnamed_files(const Problem& problem);

}  // namespace kevo
