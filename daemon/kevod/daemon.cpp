#include "daemon/kevod/daemon.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/protocol/codec.hpp"
#include "daemon/protocol/format.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/requests/views.hpp"
#include "daemon/systemd/logging.hpp"
#include "daemon/systemd/service_manager.hpp"
#include "util/printable.hpp"

namespace kevo {
namespace {

using requests::Caller;

/// How long an on-demand kevod waits for the client that started it.
constexpr std::chrono::seconds first_client_timeout{20};

/// For `systemctl status`.
std::string status_line(Scheduler& scheduler) {
  if (!scheduler.failure().empty()) return "halted: " + scheduler.failure();
  const SearchStore& store = scheduler.store();
  std::map<std::string, int> problems;
  std::int64_t kernels = 0;
  for (const auto& [name, added] : store.problems()) {
    if (added.record.removed) continue;
    ++problems[scheduler.state(name)];
    kernels += store.archive().counters(added.record).kernels;
  }
  if (problems.empty()) return "no problem has been added";
  std::vector<std::string> states;
  states.reserve(problems.size());
  for (const auto& [state, count] : problems) states.push_back(fmt::format("{} {}", count, state));
  const std::vector<WorkerStatus> workers = scheduler.workers();
  return fmt::format("{}; {} of {} busy; {}; ${:.2f} spent", fmt::join(states, ", "),
                     std::ranges::count(workers, WorkerState::busy, &WorkerStatus::state),
                     counted(std::ssize(workers), "worker"), counted(kernels, "kernel"),
                     scheduler.models().spent_usd());
}

}  // namespace

Daemon::Daemon(EventLoop& loop, ControlServer& server, ControlSocket socket, Folders folders,
               Config config, Mode mode)
    : loop_(loop),
      server_(server),
      socket_(std::move(socket)),
      folders_(std::move(folders)),
      config_(std::move(config)),
      archive_(folders_.archive(),
               [](const std::string& text) { spdlog::warn("archive: {}", text); }),
      scheduler_(loop, archive_, config_, folders_, mode,
                 [this](const Event& event) { announce(event); }) {
  server_.serve(
      socket_.listen(),
      {.on_line = [this](ClientId client, const std::string& line) { on_line(client, line); },
       .on_leave = [this](ClientId client) { on_leave(client); }});
  loop_.on_termination([this] { stop("a signal came"); });
  loop_.every(std::chrono::seconds(1), [this] { tick(); });
  loop_.on_hang_up([this] { reload(); });
  if (const auto period = systemd::watchdog_period()) {
    loop_.every(std::max(*period / 4, std::chrono::milliseconds(1)), [this] { feed_watchdog(); });
  }
  scheduler_.wake();
}

void Daemon::begin(bool after_crash) {
  if (after_crash) {
    const std::string text = "carrying on after kevod or its machine ended abruptly";
    scheduler_.events().note_moment("restart", text);
    scheduler_.events().announce({.kind = EventKind::restart, .text = text});
  } else if (scheduler_.mode() == Mode::service) {
    scheduler_.events().note_moment("start", "the service started");
  }
  systemd::notify_ready();
}

/// Only a loop whose scheduler still gets through its turns is alive.
void Daemon::feed_watchdog() {
  if (std::exchange(turns_at_last_feed_, scheduler_.turns()) != scheduler_.turns()) {
    systemd::notify_alive();
  }
  scheduler_.wake();
}

void Daemon::reload() {
  if (scheduler_.mode() != Mode::service) return;  // a run's --model and --budget must hold
  systemd::notify_reloading();
  try {
    Config next = load_config(folders_.config_file(), KnownModels(folders_.data()));
    scheduler_.reconfigure(next);
    config_ = std::move(next);
    spdlog::info("reloaded {}", folders_.config_file().string());
  } catch (const std::exception& error) {
    scheduler_.events().announce(
        {.text = fmt::format("keeping the old settings: {}", error.what())});
  }
  systemd::notify_ready();
}

void Daemon::stop(const std::string& why) {
  if (std::exchange(stopping_, true)) return;
  spdlog::info("stopping: {}", why);
  systemd::notify_stopping();
  scheduler_.store().stop_background_jobs();
  socket_.remove();
  server_.stop_serving();
  if (scheduler_.mode() == Mode::service) {
    scheduler_.events().note_moment("stop", "the service stopped: " + why);
  }
  loop_.stop();
}

void Daemon::on_line(ClientId client, const std::string& line) {
  clients_.insert(client);
  Caller caller = caller_for(client, nullptr);
  try {
    const Json request = control::decode_request(line);
    caller = caller_for(client, request.value("tag", Json()));
    const auto command = request.at("command").get<std::string>();
    if (!handle_lifecycle(command, caller) && !requests::dispatch(backend_, request, caller)) {
      throw Error(fmt::format("kevod {} has no request '{}'", KEVO_VERSION, headline(command, 40)));
    }
  } catch (const Json::exception& error) {
    caller.refuse(fmt::format("the request is malformed: {}", error.what()));
  } catch (const std::exception& error) {
    caller.refuse(error.what());
  }
}

void Daemon::on_leave(ClientId client) {
  followers_.erase(client);
  scheduler_.drop_run(client);
  if (clients_.erase(client) > 0 && clients_.empty() && scheduler_.mode() == Mode::on_demand) {
    stop("the last client left");
  }
}

Caller Daemon::caller_for(ClientId client, const Json& tag) {
  const auto reply = [this, client, tag](const char* member, const Json& value) {
    if (!scheduler_.runs().contains(client)) followers_.erase(client);
    server_.send(client, control::encode({{"tag", tag}, {member, value}}));
  };
  return {.client = client,
          .send_result = [reply](const Json& result) { reply("result", result); },
          .refuse = [reply](const std::string& error) { reply("error", error); },
          .notify = [this, client](const Json& event) { notify(client, event); },
          .follow = [this, client](const ProblemNames& problems) { followers_[client] = problems; },
          .connected = [this, client] { return clients_.contains(client); }};
}

bool Daemon::handle_lifecycle(const std::string& command, const Caller& caller) {
  if (command == api::finish.command) {
    scheduler_.finish_run(caller.client);
  } else if (command == api::leave.command) {
    on_leave(caller.client);
  } else if (command == api::stop.command) {
    stop("a client asked");
  } else if (command == api::hand_over.command) {
    hand_over();
  } else if (command != api::ping.command) {
    return false;
  }
  caller.send_result(
      api::DaemonState{getpid(), std::string(name_of(scheduler_.mode())), KEVO_VERSION, stopping_});
  return true;
}

void Daemon::hand_over() {
  if (scheduler_.mode() == Mode::service) {
    throw Error(fmt::format(
        "another kevod (pid {}) is already using the archive {}. End it with `kevo stop`, or set "
        "KEVO_HOME to another folder",
        getpid(), folders_.archive().string()));
  }
  for (const ClientId client : clients_) notify(client, {{"kind", "hand_over"}});
  stop("a service wants the archive");
}

void Daemon::announce(const Event& event) {
  systemd::log(
      {.is_warning = event.kind == EventKind::trouble || event.kind == EventKind::withdrawn,
       .message = event.problem + (event.problem.empty() ? "" : ": ") + printable(event.text),
       .event = std::string(name_of(event.kind)),
       .problem = event.problem,
       .kernel = event.kernel});
  if (event.kind == EventKind::champion) {
    hook_.fire("champion",
               requests::champion_of(backend_, scheduler_.store().added(event.problem)));
  }
  if (event.kind == EventKind::withdrawn) {
    const auto status = requests::problem_status(backend_, scheduler_.store().added(event.problem));
    Json facts = *std::ranges::find(status.withdrawals, event.kernel, &Withdrawal::kernel);
    facts.update({{"problem", event.problem}, {"best", status.best}});
    hook_.fire("withdrawn", facts);
  }
  for (const auto& [client, problems] : followers_) {
    if (!event.problem.empty() && std::ranges::count(problems, event.problem) == 0) continue;
    notify(client, event);
  }
}

void Daemon::notify(ClientId client, const Json& event) {
  server_.send(client, control::encode({{"event", event}}));
}

void Daemon::tick() {
  scheduler_.wake();
  for (const auto& [client, run] : scheduler_.runs()) {
    notify(client, requests::progress_of(backend_, run));
  }
  if (scheduler_.mode() == Mode::on_demand && clients_.empty() &&
      Clock::now() - started_ > first_client_timeout) {
    stop("no client came");
  }
  if (scheduler_.mode() == Mode::on_demand && socket_.replaced()) hand_over();
  inhibitor_.keep_awake(config_.service.keep_awake && scheduler_.searching());
  if (std::string line = status_line(scheduler_); line != status_line_) {
    systemd::notify_status(status_line_ = std::move(line));
  }
}

}  // namespace kevo
