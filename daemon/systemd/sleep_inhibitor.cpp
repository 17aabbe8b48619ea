#include "daemon/systemd/sleep_inhibitor.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-daemon.h>

#include <cstring>

#include "util/error.hpp"

namespace kevo::systemd {
namespace {

constexpr std::uint64_t timeout_microseconds = 10'000'000;

struct Call {
  sd_bus* bus = nullptr;
  sd_bus_message* reply = nullptr;
  sd_bus_error error{};

  ~Call() {
    sd_bus_error_free(&error);
    sd_bus_message_unref(reply);
    sd_bus_close_unref(bus);
  }

  void check(int result) const {
    if (result < 0) throw Error(error.message != nullptr ? error.message : std::strerror(-result));
  }
};

Descriptor ask_logind() {
  Call call;
  call.check(sd_bus_open_system(&call.bus));
  call.check(sd_bus_set_method_call_timeout(call.bus, timeout_microseconds));
  call.check(sd_bus_call_method(call.bus, "org.freedesktop.login1", "/org/freedesktop/login1",
                                "org.freedesktop.login1.Manager", "Inhibit", &call.error,
                                &call.reply, "ssss", "sleep", "kevo",
                                "Searching for faster kernels", "block"));
  int lock = -1;
  call.check(sd_bus_message_read(call.reply, "h", &lock));
  return Descriptor(fcntl(lock, F_DUPFD_CLOEXEC, 0));  // the reply owns the original
}

/// A container has no logind, and nothing to suspend.
bool may_have_logind() {
  return sd_booted() > 0 || std::getenv("DBUS_SYSTEM_BUS_ADDRESS") != nullptr;
}

}  // namespace

void SleepInhibitor::keep_awake(bool wanted) {
  if (std::exchange(wanted_, wanted) == wanted || !may_have_logind()) return;
  thread_.post([this, wanted] {
    lock_ = Descriptor();
    if (wanted) acquire();
  });
}

void SleepInhibitor::acquire() try { lock_ = ask_logind(); } catch (const std::exception& error) {
  if (std::exchange(warned_, true)) return;
  spdlog::warn(
      "cannot keep the machine from suspending: {}. Have polkit allow this user "
      "org.freedesktop.login1.inhibit-block-sleep, or set keep_awake = false under [service]",
      error.what());
}

}  // namespace kevo::systemd
