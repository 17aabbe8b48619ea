#include "util/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace kevo {

std::string demangled_symbol_or_type(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

std::string demangled(const std::string& symbol) {
  return symbol.starts_with("_Z") ? demangled_symbol_or_type(symbol) : symbol;
}

}  // namespace kevo
