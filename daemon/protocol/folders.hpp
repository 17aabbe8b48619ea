// Where kevo and kevod find each other and their files.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "util/descriptor.hpp"

namespace kevo {

struct Folders {
  std::filesystem::path state;     ///< The archive, the socket, the lock and the log.
  std::filesystem::path config;    ///< kevo.toml and the user's prompts/.
  std::filesystem::path programs;  ///< Where this program and its siblings are.

  std::filesystem::path archive() const { return state / "archive"; }
  std::filesystem::path socket() const { return state / "kevod.sock"; }
  std::filesystem::path lock() const { return state / "kevod.lock"; }
  std::filesystem::path log() const { return state / "kevod.log"; }
  std::filesystem::path spending() const { return state / "spending.json"; }
  std::filesystem::path config_file() const { return config / "kevo.toml"; }
  std::filesystem::path data() const { return programs.parent_path() / "share/kevo"; }
  std::filesystem::path built_in_problems() const { return data() / "problems"; }
  std::set<std::string> built_in_names() const;

  /// Locks the archive; none if another process has. Makes the state folder. Throws Error.
  Descriptor try_lock() const;
};

/// From KEVO_HOME, or else systemd's or the XDG variables. Makes nothing.
Folders locate_folders();

std::filesystem::path programs_folder();

}  // namespace kevo
