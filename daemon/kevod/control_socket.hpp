#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "util/descriptor.hpp"

namespace kevo {

/// The control socket's file, which is systemd's if a socket unit made it, and else kevod's own.
class ControlSocket {
 public:
  ControlSocket(std::filesystem::path path, Descriptor activated)
      : path_(std::move(path)), activated_(std::move(activated)) {}

  /// Call it once. Throws Error.
  Descriptor listen();

  /// Another has taken the place of kevod's own, as when the socket unit starts.
  bool replaced() const;

  /// Only if it is kevod's own.
  void remove() const;

 private:
  std::filesystem::path path_;
  Descriptor activated_;
  std::optional<ino_t> own_;
};

}  // namespace kevo
