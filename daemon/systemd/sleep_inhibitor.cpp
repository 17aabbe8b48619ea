#include "daemon/systemd/sleep_inhibitor.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <cstring>

#include "daemon/systemd/library.hpp"
#include "util/error.hpp"

namespace kevo::systemd {
namespace {

constexpr std::uint64_t timeout_microseconds = 10'000'000;

struct BusError {
  const char* name;
  const char* message;
  int owns_text;
};

using Text = const char*;
constexpr Function<> sd_booted{"sd_booted"};
constexpr Function<void**> sd_bus_open_system{"sd_bus_open_system"};
constexpr Function<void*, void**, Text, Text, Text, Text> sd_bus_message_new_method_call{
    "sd_bus_message_new_method_call"};
constexpr Function<void*, char, const void*> sd_bus_message_append_basic{
    "sd_bus_message_append_basic"};
constexpr Function<void*, void*, std::uint64_t, BusError*, void**> sd_bus_call{"sd_bus_call"};
constexpr Function<void*, char, void*> sd_bus_message_read_basic{"sd_bus_message_read_basic"};
constexpr Function<BusError*> sd_bus_error_free{"sd_bus_error_free"};
constexpr Function<void*> sd_bus_message_unref{"sd_bus_message_unref"};
constexpr Function<void*> sd_bus_close{"sd_bus_close"};
constexpr Function<void*> sd_bus_unref{"sd_bus_unref"};

struct Call {
  void* bus = nullptr;
  void* request = nullptr;
  void* reply = nullptr;
  BusError error{};

  ~Call() {
    sd_bus_error_free(&error);
    sd_bus_message_unref(request);
    sd_bus_message_unref(reply);
    sd_bus_close(bus);
    sd_bus_unref(bus);
  }

  void check(int result) const {
    if (result < 0) throw Error(error.message != nullptr ? error.message : std::strerror(-result));
  }
};

Descriptor ask_logind() {
  Call call;
  call.check(sd_bus_open_system(&call.bus));
  call.check(sd_bus_message_new_method_call(call.bus, &call.request, "org.freedesktop.login1",
                                            "/org/freedesktop/login1",
                                            "org.freedesktop.login1.Manager", "Inhibit"));
  for (const Text argument : {"sleep", "kevo", "Searching for faster kernels", "block"}) {
    call.check(sd_bus_message_append_basic(call.request, 's', argument));
  }
  call.check(sd_bus_call(call.bus, call.request, timeout_microseconds, &call.error, &call.reply));
  int lock = -1;
  call.check(sd_bus_message_read_basic(call.reply, 'h', &lock));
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
