// What kevod tells systemd, and takes from it. Without systemd, all of it does nothing.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "util/descriptor.hpp"

namespace kevo::systemd {

/// Removes systemd's variables from the environment, for a kevod that a service's child started.
void disown();

/// The socket unit's listener, if it passed one. Throws Error if it passed anything else.
Descriptor activated_listener();

/// Within which `notify_alive` must be called again and again, if there is a watchdog.
std::optional<std::chrono::milliseconds> watchdog_period();

void notify_ready();
void notify_reloading();
void notify_stopping();
void notify_alive();
/// For `systemctl status`: the first line of `text`.
void notify_status(const std::string& text);

}  // namespace kevo::systemd
