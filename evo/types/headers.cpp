#include "evo/types/headers.hpp"

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <optional>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

/// What a directive has between quotes or angle brackets. Any directive counts, since a macro may
/// hold the name for a later `#include`.
std::string_view name_in_directive(std::string_view line) {
  if (!trim(line).starts_with('#')) return {};
  const std::size_t open = line.find_first_of("\"<");
  const std::size_t close = line.find_first_of("\">", open + 1);
  if (open == std::string_view::npos || close == std::string_view::npos) return {};
  return line.substr(open + 1, close - open - 1);
}

std::optional<std::string> find_header(const Problem& problem, const fs::path& name) {
  for (const HeaderFolder& folder : problem.header_folders) {
    const auto hash = folder.hashes.find(name);
    if (hash == folder.hashes.end()) continue;
    const std::string path = folder.path_of(name);
    std::string text = folder.is_outside() ? read_file(path) : problem.files.at(path);
    if (header_hash(text) == hash->second) return text;
    throw Error(
        fmt::format("{}, or kevo's library that it includes, has changed. Run `kevo add {}`", path,
                    problem.name));
  }
  const auto own = library_files().find(name.filename());
  const bool is_own = name.parent_path() == "kevo" && own != library_files().end();
  return is_own && problem.target == Target::cuda ? std::optional(own->second) : std::nullopt;
}

}  // namespace

const Id& library_version() {
  static const Id version = [] {
    Id hash;
    for (const auto& [name, text] : library_files()) hash = id_of({hash, name, text});
    return hash;
  }();
  return version;
}

Id library_version_for(std::string_view source) {
  return included_headers({}, source).empty() ? "" : library_version();
}

Id header_hash(std::string_view text) {
  return id_of({text, contains(text, "kevo") ? library_version_for(text) : ""});
}

Files included_headers(const Problem& problem, std::string_view source) {
  Files found;
  std::deque<std::pair<fs::path, std::string_view>> unread{{"", source}};  // each after its folder
  for (; !unread.empty(); unread.pop_front()) {
    const auto& [folder, text] = unread.front();
    for (const std::string_view line : split(text, '\n')) {
      const std::string_view written = name_in_directive(line);
      if (written.empty()) continue;
      for (const fs::path& place : {folder / written, fs::path(written)}) {
        const fs::path name = place.lexically_normal();
        auto header = found.contains(name) ? std::nullopt : find_header(problem, name);
        if (header) unread.emplace_back(name.parent_path(), found[name] = std::move(*header));
      }
    }
  }
  return found;
}

}  // namespace kevo
