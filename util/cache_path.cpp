#include "util/cache_path.hpp"

namespace kevo {

std::filesystem::path cache_path(const std::filesystem::path& name) {
  for (const auto& [variable, below] :
       {std::pair("CACHE_DIRECTORY", ""), {"XDG_CACHE_HOME", "kevo"}, {"HOME", ".cache/kevo"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && value[0] == '/') return std::filesystem::path(value) / below / name;
  }
  return {};
}

}  // namespace kevo
