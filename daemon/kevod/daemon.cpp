#include "daemon/kevod/daemon.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/json_codec.hpp"

namespace kevo {
namespace {

using requests::Caller;

/// How long an on-demand kevod waits for the client that started it.
constexpr std::chrono::seconds first_client_patience{20};

requests::Handler handler_of(const std::string& command) {
  static const requests::Handlers handlers = requests::all_handlers();
  const auto found = handlers.find(command);
  if (found == handlers.end()) {
    throw Error(fmt::format("kevod {} has no request '{}'", KEVO_VERSION, headline(command, 40)));
  }
  return found->second;
}

}  // namespace

Daemon::Daemon(EventLoop& loop, ControlServer& server, Folders folders, Config config, Mode mode)
    : loop_(loop),
      server_(server),
      folders_(std::move(folders)),
      config_(std::move(config)),
      archive_(folders_.archive(),
               [](const std::string& text) { spdlog::warn("archive: {}", text); }),
      scheduler_(loop, archive_, config_, folders_, mode,
                 [this](const Event& event) { announce(event); }),
      context_{.folders = folders_,
               .config = config_,
               .scheduler = scheduler_,
               .catalogue = {scheduler_.journal(), folders_.data() / "problems"}} {
  server_.serve(
      control::listen_at(folders_.socket()),
      {.on_line = [this](ClientId client, const std::string& line) { on_line(client, line); },
       .on_oversized =
           [this](ClientId client) {
             caller_for(client, nullptr)
                 .refuse(
                     fmt::format("the request is over {} MB", control::max_request_bytes >> 20U));
           },
       .on_leave = [this](ClientId client) { on_leave(client); }});
  loop_.on_termination([this] { stop("a signal came"); });
  loop_.every(std::chrono::seconds(1), [this] { tick(); });
  scheduler_.wake();
}

void Daemon::stop(const std::string& why) {
  if (std::exchange(stopping_, true)) return;
  spdlog::info("stopping: {}", why);
  unlink(folders_.socket().c_str());
  server_.stop_serving();
  loop_.stop();
}

void Daemon::on_line(ClientId client, const std::string& line) {
  clients_.insert(client);
  Caller caller = caller_for(client, nullptr);
  try {
    const Json request = control::decode(line);
    caller = caller_for(client, request.value("tag", Json()));
    dispatch(request, caller);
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
          .answer = [reply](const Json& result) { reply("result", result); },
          .refuse = [reply](const std::string& error) { reply("error", error); },
          .notify = [this, client](const Json& event) { notify(client, event); },
          .follow = [this, client](const ProblemNames& problems) { followers_[client] = problems; },
          .connected = [this, client] { return clients_.contains(client); }};
}

void Daemon::dispatch(const Json& request, const Caller& caller) {
  const auto command = request.at("command").get<std::string>();
  if (!handle_lifecycle(command, caller)) handler_of(command)(context_, request, caller);
}

bool Daemon::handle_lifecycle(const std::string& command, const Caller& caller) {
  if (command == "finish") {
    scheduler_.finish_run(caller.client);
  } else if (command == "leave") {
    on_leave(caller.client);
  } else if (command == "stop") {
    stop("a client asked");
  } else if (command == "hand_over") {
    hand_over();
  } else if (command != "ping") {
    return false;
  }
  caller.answer({{"pid", getpid()},
                 {"mode", scheduler_.mode()},
                 {"release", KEVO_VERSION},
                 {"stopping", stopping_}});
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
  spdlog::log(event.kind == EventKind::trouble ? spdlog::level::warn : spdlog::level::info,
              "{}{}{}", event.problem, event.problem.empty() ? "" : ": ", printable(event.text));
  for (const auto& [client, problems] : followers_) {
    if (!event.problem.empty() && std::ranges::count(problems, event.problem) == 0) continue;
    notify(client, {{"kind", event.kind},
                    {"problem", event.problem},
                    {"kernel", event.kernel},
                    {"text", event.text}});
  }
}

void Daemon::notify(ClientId client, const Json& event) {
  server_.send(client, control::encode({{"event", event}}));
}

void Daemon::tick() {
  scheduler_.wake();
  for (const auto& [client, run] : scheduler_.runs()) {
    notify(client, requests::progress_event(context_, run));
  }
  if (scheduler_.mode() == Mode::on_demand && clients_.empty() &&
      Clock::now() - started_ > first_client_patience) {
    stop("no client came");
  }
}

}  // namespace kevo
