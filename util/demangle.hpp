#pragma once

#include <string>

namespace kevo {

/// A C++ symbol as source spells it; any other text as it is.
std::string demangled(const std::string& symbol);

}  // namespace kevo
