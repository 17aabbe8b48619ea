#include "evo/problem/included_files.hpp"

#include <algorithm>
#include <filesystem>

#include "util/text.hpp"

namespace kevo {

std::vector<std::string> with_included_files(const std::vector<std::string>& roots,
                                             const Files& files) {
  std::vector<std::string> found;
  const auto add = [&](const std::string& name) {
    if (files.contains(name) && std::ranges::count(found, name) == 0) found.push_back(name);
  };
  std::ranges::for_each(roots, add);
  for (std::size_t read = 0; read < found.size(); ++read) {
    for (const std::string_view line : split(files.at(found[read]), '\n')) {
      if (!trim(line).starts_with('#') || !mentions(line, "include")) continue;
      for (const auto& [name, content] : files) {
        if (mentions(line, std::filesystem::path(name).filename().string())) add(name);
      }
    }
  }
  return found;
}

}  // namespace kevo
