#include "daemon/protocol/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace kevo::control {

void Channel::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Channel::receive(std::chrono::milliseconds patience) {
  std::size_t end = received_.find('\n');
  while (end == std::string::npos) {
    pollfd waiting{.fd = socket_.get(), .events = POLLIN};
    if (closed_ || poll(&waiting, 1, static_cast<int>(patience.count())) <= 0) return std::nullopt;
    std::array<char, 65536> block{};
    const ssize_t count = read(socket_.get(), block.data(), block.size());
    if (count <= 0) {
      closed_ = count == 0 || errno != EINTR;
      return std::nullopt;
    }
    const std::size_t searched = received_.size();
    received_.append(block.data(), static_cast<std::size_t>(count));
    end = received_.find('\n', searched);
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace kevo::control
