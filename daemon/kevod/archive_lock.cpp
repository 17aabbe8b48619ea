#include "daemon/kevod/archive_lock.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {
namespace {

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

Descriptor take_over_archive(const Folders& folders, bool socket_is_ours) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (std::chrono::steady_clock::now() < deadline) {
    if (Descriptor lock = folders.try_lock()) return lock;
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
