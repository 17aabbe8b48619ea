#include "daemon/kevod/control_socket.hpp"

#include <sys/stat.h>

#include "daemon/protocol/socket.hpp"

namespace kevo {
namespace {

std::optional<ino_t> inode_of(const std::filesystem::path& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 ? std::optional(file.st_ino) : std::nullopt;
}

}  // namespace

Descriptor ControlSocket::listen() {
  if (activated_) return std::move(activated_);
  Descriptor listener = control::listen_at(path_);
  own_ = inode_of(path_);
  return listener;
}

bool ControlSocket::replaced() const {
  const auto present = inode_of(path_);
  return own_ && present && present != own_;
}

void ControlSocket::remove() const {
  if (own_ && !replaced()) unlink(path_.c_str());
}

}  // namespace kevo
