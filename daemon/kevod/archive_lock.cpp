#include "daemon/kevod/archive_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "daemon/protocol/channel.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Throws the holder's refusal. Silence means that it is still starting, or already ending.
void ask_for_hand_over(const Folders& folders) {
  Descriptor socket = control::connect_to(folders.socket());
  if (!socket) return;
  control::Channel channel(std::move(socket));
  channel.send(control::encode({{"command", "hand_over"}}));
  const auto line = channel.receive(5s);
  if (!line) return;
  const Json answer = control::decode(*line);
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
}

}  // namespace

Descriptor try_lock_archive(const Folders& folders) {
  std::error_code ignored;  // `open` reports it
  if (fs::create_directories(folders.state, ignored)) {
    fs::permissions(folders.state, fs::perms::owner_all, ignored);
  }
  Descriptor lock(open(folders.lock().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (lock && errno == EWOULDBLOCK) return Descriptor();
  const std::string cause = std::strerror(errno);
  throw Error(fmt::format("cannot lock {}: {}. Set KEVO_HOME to a folder that you can write to",
                          folders.lock().string(), cause));
}

Descriptor take_over_archive(const Folders& folders, bool socket_is_ours) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (std::chrono::steady_clock::now() < deadline) {
    if (Descriptor lock = try_lock_archive(folders)) return lock;
    if (!socket_is_ours) ask_for_hand_over(folders);
    std::this_thread::sleep_for(20ms);
  }
  throw Error(
      fmt::format("another process holds {} and does not answer. End it, or set KEVO_HOME "
                  "to another folder",
                  folders.lock().string()));
}

// The mark is the file's length, which needs no room on a full disk.
bool mark_in_use(const Descriptor& lock) {
  const bool was_marked = lseek(lock.get(), 0, SEEK_END) > 0;
  return ftruncate(lock.get(), 1) == 0 && was_marked;
}

void mark_stopped(const Descriptor& lock) {
  std::ignore = ftruncate(lock.get(), 0);
}

}  // namespace kevo
