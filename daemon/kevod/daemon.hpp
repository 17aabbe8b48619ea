// Joins the archive, the scheduler and the control socket, and decides when kevod ends.
#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/kevod/control_socket.hpp"
#include "daemon/loop/control_server.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/systemd/sleep_inhibitor.hpp"
#include "daemon/tools/table.hpp"

namespace kevo {

class Daemon {
 public:
  /// The caller holds the archive's lock. Throws Error if anything stands in the way of starting.
  Daemon(EventLoop& loop, ControlServer& server, ControlSocket socket, Folders folders,
         Config config, Mode mode);

  /// Says that it is ready. `after_crash` if the last kevod did not stop in order.
  void begin(bool after_crash);

  /// Stops the loop. What is in progress stays queued in the archive.
  void stop(const std::string& why);

 private:
  void on_line(ClientId client, const std::string& line);
  void on_leave(ClientId client);
  requests::Caller caller_for(ClientId client, const Json& tag);
  bool handle_lifecycle(const std::string& command, const requests::Caller& caller);
  void hand_over();
  void announce(const Event& event);
  void notify(ClientId client, const Json& event);
  void tick();
  void feed_watchdog();
  void reload();

  EventLoop& loop_;
  ControlServer& server_;
  ControlSocket socket_;
  Folders folders_;
  Config config_;
  Archive archive_;
  Scheduler scheduler_;
  tools::Table tools_{loop_, scheduler_};
  requests::Hook hook_{loop_, config_, scheduler_};
  systemd::SleepInhibitor inhibitor_;
  requests::Backend backend_{folders_, config_, scheduler_, hook_, loop_, background_};
  ThreadPool background_{2};
  std::set<ClientId> clients_;  ///< Those that have spoken and not left.
  std::map<ClientId, ProblemNames> followers_;
  Clock::time_point started_ = Clock::now();
  std::uint64_t turns_at_last_feed_ = 0;
  std::string status_line_;
  bool stopping_ = false;
};

}  // namespace kevo
