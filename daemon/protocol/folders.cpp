#include "daemon/protocol/folders.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "util/error.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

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

std::set<std::string> Folders::built_in_names() const {
  std::set<std::string> names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(built_in_problems(), missing)) {
    if (exists(entry.path() / "problem.toml")) names.insert(entry.path().filename());
  }
  return names;
}

Descriptor Folders::try_lock() const {
  std::error_code ignored;  // `open` reports it
  if (fs::create_directories(state, ignored)) {
    fs::permissions(state, fs::perms::owner_all, ignored);
  }
  Descriptor held(open(lock().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (held && flock(held.get(), LOCK_EX | LOCK_NB) == 0) return held;
  if (held && errno == EWOULDBLOCK) return Descriptor();
  const std::string cause = std::strerror(errno);
  throw Error(fmt::format("cannot lock {}: {}. Set KEVO_HOME to a folder that you can write to",
                          lock().string(), cause));
}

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

}  // namespace kevo
