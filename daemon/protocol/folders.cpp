#include "daemon/protocol/folders.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "evo/vocabulary/error.hpp"
#include "evo/vocabulary/files.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_folder_bytes = 8U << 20U;

fs::path variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path standard_folder(const char* systemd, const char* xdg, const char* under_home) {
  // A shell started by some other service inherits that service's folders.
  if (variable(systemd).filename() == "kevo") return variable(systemd);
  if (variable(xdg).is_absolute()) return variable(xdg) / "kevo";
  if (variable("HOME").empty()) {
    throw Error("neither KEVO_HOME nor HOME is set. Set KEVO_HOME to a folder for the archive");
  }
  return variable("HOME") / under_home / "kevo";
}

}  // namespace

Folders locate_folders() {
  if (const fs::path home = variable("KEVO_HOME"); !home.empty()) {
    return {
        .state = fs::absolute(home), .config = fs::absolute(home), .programs = programs_folder()};
  }
  return {.state = standard_folder("STATE_DIRECTORY", "XDG_STATE_HOME", ".local/state"),
          .config = standard_folder("CONFIGURATION_DIRECTORY", "XDG_CONFIG_HOME", ".config"),
          .programs = programs_folder()};
}

fs::path programs_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

Files read_folder(const fs::path& folder) try {
  Files files;
  std::uintmax_t bytes = 0;
  for (auto at = fs::recursive_directory_iterator(folder); at != fs::end(at); ++at) {
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file()) {
      bytes += at->file_size();
      if (bytes > max_folder_bytes) {
        throw Error(fmt::format("{} holds over {} MB. Move out what kevo does not need",
                                folder.string(), max_folder_bytes >> 20U));
      }
      std::string content = read_file(at->path());
      if (content.find('\0') != std::string::npos) continue;
      files[at->path().lexically_relative(folder)] = std::move(content);
    }
  }
  return files;
} catch (const fs::filesystem_error& error) {
  throw Error(fmt::format("cannot read {}: {}", folder.string(), error.code().message()));
}

}  // namespace kevo
