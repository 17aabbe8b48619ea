#pragma once

#include <string>

namespace kevo {

/// A C++ symbol as source spells it; any other text as it is.
std::string demangled(const std::string& symbol);

/// Also reads the names that `typeid` gives, so "f" is the type float.
std::string demangled_symbol_or_type(const std::string& name);

}  // namespace kevo
