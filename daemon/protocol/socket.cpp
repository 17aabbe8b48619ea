#include "daemon/protocol/socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "util/error.hpp"

namespace kevo::control {
namespace {

using SocketCall = int (*)(int, const sockaddr*, socklen_t);

/// Calls bind or connect, and returns 0 or the errno. A long path goes through its open folder.
int call_at(SocketCall call, const Descriptor& socket, const std::filesystem::path& path) {
  const Descriptor folder(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return errno;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string name =
      path.string().size() < sizeof address.sun_path
          ? path.string()
          : fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string());
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

Descriptor new_socket() {
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!made) throw Error(fmt::format("cannot make a socket: {}", std::strerror(errno)));
  return made;
}

}  // namespace

Descriptor listen_at(const std::filesystem::path& path) {
  Descriptor socket = new_socket();
  unlink(path.c_str());
  int failure = call_at(bind, socket, path);
  // Nobody can connect before `listen`, so the mode is right in time.
  if (failure == 0 && (chmod(path.c_str(), 0600) != 0 || listen(socket.get(), SOMAXCONN) != 0)) {
    failure = errno;
  }
  if (failure != 0) {
    throw Error(fmt::format("cannot listen at {}: {}", path.string(), std::strerror(failure)));
  }
  return socket;
}

Descriptor connect_to(const std::filesystem::path& path) {
  Descriptor socket = new_socket();
  const int failure = call_at(connect, socket, path);
  if (failure == 0) return socket;
  if (failure == ENOENT || failure == ECONNREFUSED) return Descriptor();
  throw Error(fmt::format("cannot reach kevod at {}: {}. Set KEVO_HOME to a folder of your own",
                          path.string(), std::strerror(failure)));
}

void Channel::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Channel::receive(std::chrono::milliseconds timeout) {
  std::size_t end = received_.find('\n');
  while (end == std::string::npos) {
    pollfd waiting{.fd = socket_.get(), .events = POLLIN};
    if (closed_ || poll(&waiting, 1, static_cast<int>(timeout.count())) <= 0) return std::nullopt;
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
