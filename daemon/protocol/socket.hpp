// Both ends of the control socket. Its path may be longer than sockaddr_un holds.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "util/descriptor.hpp"

namespace kevo::control {

/// Replaces a stale socket. Only the owner may connect. Throws Error.
Descriptor listen_at(const std::filesystem::path& path);

/// None if nothing listens there. Throws Error on any other failure.
Descriptor connect_to(const std::filesystem::path& path);

/// A client's blocking end of the control socket.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// If kevod has gone, the next `receive` finds that out.
  void send(std::string_view bytes);

  /// The next line. None if the time runs out, a signal comes or kevod has closed its end.
  std::optional<std::string> receive(std::chrono::milliseconds timeout);

  bool closed() const { return closed_; }

 private:
  Descriptor socket_;
  std::string received_;
  bool closed_ = false;
};

}  // namespace kevo::control
