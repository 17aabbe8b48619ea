// The real kevod against the other end of each of systemd's protocols.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#if __has_include(<systemd/sd-bus.h>)
#include <systemd/sd-bus.h>
#endif

#include <catch2/catch.hpp>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

#include "daemon/protocol/socket.hpp"
#include "evo/types/json.hpp"
#include "tests/service/gpu_home.hpp"
#include "tests/support/harness.hpp"
#include "util/descriptor.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Catch::Contains;

/// The receiving end of a datagram socket.
class Mailbox {
 public:
  explicit Mailbox(const fs::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.string().copy(address.sun_path, sizeof address.sun_path - 1);
    REQUIRE(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    // The queue is short, and a sender that finds it full waits.
    reader_ = std::jthread([this](const std::stop_token& stop) {
      for (pollfd waiting{socket_.get(), POLLIN, 0}; !stop.stop_requested();) {
        std::string message;
        if (poll(&waiting, 1, 20) <= 0 || !read_some(socket_.get(), message)) continue;
        const std::scoped_lock lock(mutex_);
        messages_.push_back(message);
      }
    });
  }

  /// The next message with these words; those before it are dropped.
  std::string await(const std::string& words) {
    std::string found;
    wait_until("kevod sends " + words, [&] {
      const std::scoped_lock lock(mutex_);
      while (!messages_.empty() && !contains(found, words)) {
        found = messages_.front();
        messages_.pop_front();
      }
      return contains(found, words);
    });
    return found;
  }

  bool empty() {
    const std::scoped_lock lock(mutex_);
    return messages_.empty();
  }

 private:
  Descriptor socket_{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  std::mutex mutex_;
  std::deque<std::string> messages_;
  std::jthread reader_;
};

bool lacks(const std::string& program) {
  if (find_program(program)) return false;
  mark_skipped(program + " is not installed");
  return true;
}

struct Supervised : GpuHome {
  Supervised() { environment.push_back("NOTIFY_SOCKET=" + (scratch.path() / "notify").string()); }
  Mailbox systemd{scratch.path() / "notify"};
};

TEST_CASE_METHOD(Supervised, "kevod says when it is ready, what it does, and that it stops") {
  json({"add", problem});
  CHECK(systemd.empty());  // an on-demand kevod is not the service

  const auto service = start("kevod");
  systemd.await("READY=1");
  CHECK(json({"ping"}).at("pid") == service->pid());
  systemd.await("STATUS=1 searching; 0 of 1 worker busy; 1 kernel");
  json({"pause"});
  systemd.await("STATUS=1 paused");
  service->signal(SIGTERM);
  systemd.await("STOPPING=1");
  CHECK(service->wait().status == 0);
}

TEST_CASE_METHOD(Supervised, "the watchdog is fed while the loop turns, and only then") {
  environment.emplace_back("WATCHDOG_USEC=200000");
  const auto service = start_service();
  for (int i = 0; i < 3; ++i) systemd.await("WATCHDOG=1");

  // Reading its settings from a pipe holds the loop up, while its other threads live.
  REQUIRE(mkfifo((home / "kevo.toml").c_str(), 0600) == 0);
  service->signal(SIGHUP);
  systemd.await("RELOADING=1");
  std::this_thread::sleep_for(1s);
  CHECK(systemd.empty());

  close(open((home / "kevo.toml").c_str(), O_WRONLY));
  systemd.await("READY=1");
  systemd.await("WATCHDOG=1");
}

TEST_CASE_METHOD(Home, "a client's connection starts kevod, which leaves the socket to systemd") {
  if (lacks("systemd-socket-activate")) return;
  const fs::path socket = home / "kevod.sock";
  fs::create_directories(home);

  // An on-demand kevod that is in the way hands over.
  const auto on_demand = start("kevod", {"--on-demand"});
  wait_until("it listens", [&] { return contains(on_demand->err(), "ready"); });
  Process unit({"systemd-socket-activate", "--listen", socket, "--setenv",
                "KEVO_HOME=" + home.string(), programs / "kevod"});
  CHECK(on_demand->wait().status == 0);
  CHECK_THAT(read_file(home / "kevod.log"), Contains("a service wants the archive"));
  wait_until("systemd listens", [&] { return contains(unit.err(), "Listening on"); });

  const Json status = json({"status"});
  CHECK(status.at("mode") == "service");
  CHECK(status.at("pid") == unit.pid());
  json({"stop"});
  CHECK(unit.wait().status == 0);
  CHECK(fs::is_socket(socket));
}

TEST_CASE_METHOD(GpuHome, "under the journal, events are logged with their fields") {
  if (Process({"unshare", "-rm", "mount", "-t", "tmpfs", "none", "/run"}).wait().status != 0) {
    return mark_skipped(
        "the journal's socket has a fixed path, and no mount namespace can be made");
  }
  Mailbox journal(scratch.path() / "socket");
  const std::string script = R"(mount -t tmpfs none /run && mkdir /run/systemd &&
    ln -s "$1" /run/systemd/journal && JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/2) exec "$2")";
  Words command = environment;
  command.insert(command.end(), {"KEVO_HOME=" + home.string(), "unshare", "-rm", "sh", "-c", script,
                                 "sh", scratch.path(), programs / "kevod"});
  Process service(command);
  CHECK_THAT(journal.await("has the archive"), Contains("PRIORITY=6\n"));

  json({"run", problem, "--until-idle"});
  const std::string champion = json({"best", "first"}).at("id");
  CHECK_THAT(journal.await("KEVO_EVENT=champion\n"),
             Contains("KEVO_PROBLEM=first\n") && Contains("KEVO_KERNEL=" + champion));
  submit("kills");
  CHECK_THAT(journal.await("KEVO_EVENT=trouble\n"), Contains("PRIORITY=4\n"));
  CHECK(service.err().empty());
}

#if __has_include(<systemd/sd-bus.h>)
/// logind's Inhibit, on a bus of the test's own.
class Logind {
 public:
  explicit Logind(const fs::path& socket)
      : address_("unix:path=" + socket.string()),
        daemon_({"dbus-daemon", "--session", "--nofork", "--address=" + address_}) {
    wait_until("the bus listens", [&] { return static_cast<bool>(control::connect_to(socket)); });
    sd_bus_new(&bus_);
    sd_bus_set_address(bus_, address_.c_str());
    sd_bus_set_bus_client(bus_, 1);
    REQUIRE(sd_bus_start(bus_) >= 0);
    sd_bus_add_object(bus_, nullptr, "/org/freedesktop/login1", inhibit, this);
    REQUIRE(sd_bus_request_name(bus_, "org.freedesktop.login1", 0) >= 0);
  }
  ~Logind() { sd_bus_close_unref(bus_); }

  /// What is inhibited, and how; empty if no lock is held.
  std::string inhibited() {
    while (sd_bus_process(bus_, nullptr) > 0) {
    }
    pollfd lock{lock_.get(), POLLIN, 0};
    return poll(&lock, 1, 0) == 0 ? what_ : "";
  }

 private:
  static int inhibit(sd_bus_message* call, void* self, sd_bus_error* /*error*/) {
    std::array<const char*, 4> words{};
    if (sd_bus_message_is_method_call(call, "org.freedesktop.login1.Manager", "Inhibit") <= 0 ||
        sd_bus_message_read(call, "ssss", &words[0], &words[1], &words[2], &words[3]) < 0) {
      return 0;
    }
    auto [ours, theirs] = socket_pair();
    static_cast<Logind*>(self)->lock_ = std::move(ours);
    static_cast<Logind*>(self)->what_ = std::string(words[0]) + ' ' + words[3];
    return sd_bus_reply_method_return(call, "h", theirs.get());
  }

  std::string address_;
  Process daemon_;
  sd_bus* bus_ = nullptr;
  Descriptor lock_;
  std::string what_;
};

TEST_CASE_METHOD(GpuHome, "the machine is kept awake during a search, and no longer") {
  if (lacks("dbus-daemon")) return;
  Logind logind(scratch.path() / "bus");
  set("hold", "");
  submit("holds");
  const auto service = start_service();
  wait_until("sleep is blocked", [&] { return logind.inhibited() == "sleep block"; });
  json({"pause"});
  wait_until("the lock is given back", [&] { return logind.inhibited().empty(); });
  CHECK_THAT(service->err(), !Contains("suspending"));
}
#endif

TEST_CASE("systemd finds nothing wrong with the units") {
  if (lacks("systemd-analyze")) return;
  const std::string kind = GENERATE("system", "user");
  const ScratchFolder folder;
  for (const char* name : {"kevod.service", "kevod.socket"}) {
    const std::string unit = read_file(source_dir() / "etc/systemd" / kind / name);
    write_file(folder.path() / name,
               replace_all(unit, "ExecStart=kevod", "ExecStart=" + (bin_dir() / "kevod").string()));
  }
  const Outcome outcome = Process({"XDG_RUNTIME_DIR=" + folder.path().string(), "systemd-analyze",
                                   "verify", "--" + kind, "--man=no", "--recursive-errors=no",
                                   folder.path() / "kevod.service", folder.path() / "kevod.socket"})
                              .wait();
  CHECK_THAT(outcome.err, !Contains("kevod."));
  CHECK(outcome.status == 0);
}

}  // namespace
}  // namespace kevo::test
