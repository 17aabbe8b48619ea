#include "daemon/systemd/service_manager.hpp"

#include <sys/socket.h>

#include <cstdlib>

#include "daemon/protocol/format.hpp"
#include "daemon/systemd/library.hpp"
#include "util/error.hpp"
#include "util/printable.hpp"

namespace kevo::systemd {
namespace {

constexpr int first_listener = 3;
constexpr Function<int> sd_listen_fds{"sd_listen_fds"};
constexpr Function<int, int, int, const char*, std::size_t> sd_is_socket_unix{"sd_is_socket_unix"};
constexpr Function<int, std::uint64_t*> sd_watchdog_enabled{"sd_watchdog_enabled"};
constexpr Function<int, const char*> sd_notify{"sd_notify"};

}  // namespace

void disown() {
  for (const char* name : {"NOTIFY_SOCKET", "WATCHDOG_USEC", "LISTEN_FDS", "JOURNAL_STREAM"}) {
    unsetenv(name);
  }
}

Descriptor activated_listener() {
  const int count = sd_listen_fds(/*unset_environment=*/1);
  if (count == 0 || count == -ENOSYS) return Descriptor();
  if (count != 1 || sd_is_socket_unix(first_listener, SOCK_STREAM, 1, nullptr, 0) <= 0) {
    throw Error(
        "systemd passed something other than one listening Unix socket. Give kevod.socket one "
        "ListenStream= with a path, and Accept=no");
  }
  return Descriptor(first_listener);
}

std::optional<std::chrono::milliseconds> watchdog_period() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return std::chrono::milliseconds(microseconds / 1000);
}

void notify_ready() {
  sd_notify(0, "READY=1");
}

void notify_reloading() {
  sd_notify(0, "RELOADING=1");
}

void notify_stopping() {
  sd_notify(0, "STOPPING=1");
}

void notify_alive() {
  sd_notify(0, "WATCHDOG=1");
}

void notify_status(const std::string& text) {
  sd_notify(0, ("STATUS=" + headline(printable(text), 300)).c_str());
}

}  // namespace kevo::systemd
