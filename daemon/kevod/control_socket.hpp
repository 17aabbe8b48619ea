#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "daemon/protocol/socket.hpp"

namespace kevo {

/// The control socket's file, which is systemd's if a socket unit made it, and else kevod's own.
class ControlSocket {
 public:
  ControlSocket(std::filesystem::path path, Descriptor activated)
      : path_(std::move(path)), activated_(std::move(activated)) {}

  /// Call it once. Throws Error.
  Descriptor listen() {
    if (activated_) return std::move(activated_);
    Descriptor listener = control::listen_at(path_);
    own_ = inode();
    return listener;
  }

  /// Another has taken the place of kevod's own, as when the socket unit starts.
  bool replaced() const {
    const auto present = inode();
    return own_ && present && present != own_;
  }

  /// Only if it is kevod's own.
  void remove() const {
    if (own_ && !replaced()) unlink(path_.c_str());
  }

 private:
  std::optional<ino_t> inode() const {
    struct stat file{};
    return stat(path_.c_str(), &file) == 0 ? std::optional(file.st_ino) : std::nullopt;
  }

  std::filesystem::path path_;
  Descriptor activated_;
  std::optional<ino_t> own_;
};

}  // namespace kevo
