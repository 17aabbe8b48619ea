#include <fmt/format.h>

#include <chrono>
#include <csignal>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/json_codec.hpp"
#include "evo/vocabulary/text.hpp"

namespace kevo::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Between lines of progress where none can be redrawn, as in a log file.
constexpr std::chrono::seconds heartbeat{30};

volatile std::sig_atomic_t interrupted = 0;

/// Only the first signal is caught; a second ends kevo at once.
void catch_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

Json request_for(const Invocation& invocation) {
  Json request{{"until_idle", invocation.has("until-idle")},
               {"seeds", !invocation.has("no-seeds")}};
  if (const auto seconds = invocation.seconds("for")) request["seconds"] = *seconds;
  if (const auto budget = invocation.number("budget")) request["budget_usd"] = *budget;
  if (invocation.has("model")) request["model"] = invocation.options.at("model");
  if (invocation.has("price")) {
    if (!invocation.has("model")) throw UsageError("--price needs --model");
    request["price"] = invocation.options.at("price");
  }
  request["problems"] = problem_arguments(invocation.words);
  return request;
}

std::string opening(const Json& started) {
  Rows rows;
  for (const Json& problem : started["problems"]) {
    rows.push_back({text_of(problem, "problem"),
                    fmt::format("on {} ({}); to beat: {} at {}", text_of(problem, "device"),
                                text_of(problem, "target"), text_of(problem, "baseline"),
                                time_text(problem["baseline_ms"]))});
    append(rows, caveat_rows(problem));
  }
  append(rows, model_rows(started["models"]));
  return std::string(trim(table(rows)));
}

/// Shows a run's events, and passes Ctrl-C on to kevod.
class Watcher {
 public:
  Watcher(Client& client, Json& request) : client_(client), request_(request) {}

  void on_event(const Json& event) {
    const std::string kind = text_of(event, "kind");
    if (kind == "started") {
      progress_.log(opening(event));
      catch_interrupt();
      finishing_ = false;
    } else if (kind == "progress") {
      on_progress(event);
    } else if (!kind.empty()) {
      const std::string problem = text_of(event, "problem");
      log(problem + (problem.empty() ? "" : ": ") + text_of(event, "text"));
    }
    if (interrupted != 0 && !std::exchange(finishing_, true)) {
      log("ending once the best kernel is confirmed; Ctrl-C again to leave at once");
      client_.signal("finish");
    }
  }

 private:
  void on_progress(const Json& event) {
    std::string text = counted(event["judged"], "kernel") + " judged";
    if (const double spent = event["spent_usd"]; spent > 0)
      text += fmt::format(", ${:.2f} spent", spent);
    if (event["idle"] && !event["finishing"]) text += ", nothing to do for now";
    if (event["finishing"]) {
      text += ", finishing";
    } else if (event["seconds_left"].is_number()) {
      text += ", " + span_text(event["seconds_left"]) + " left";
    }
    // A service that takes over is sent the request again, and should only run for the rest.
    if (event["seconds_left"].is_number()) request_["seconds"] = event["seconds_left"];

    progress_.set_footer(stamped(text));
    if (!progress_.live() && Clock::now() - last_line_ > heartbeat) log(text);
  }

  std::string stamped(const std::string& text) const {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    return fmt::format("{:>7}  {}", span_text(elapsed.count()), text);
  }

  void log(const std::string& text) {
    progress_.log(stamped(text));
    last_line_ = Clock::now();
  }

  Client& client_;
  Json& request_;
  Progress progress_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_line_ = start_;
  bool finishing_ = false;
};

Json watch_run(Json request) {
  Client client;
  Watcher watcher(client, request);
  return client.call("run", request, [&](const Json& event) { watcher.on_event(event); });
}

}  // namespace

int run(const Invocation& invocation) {
  const Json summary = watch_run(request_for(invocation));
  bool all_confirmed = true;
  std::string text;
  for (const Json& problem : summary["problems"]) {
    all_confirmed = all_confirmed && !problem["best"].is_null();
    text += '\n' + problem_report(problem);
  }
  Rows rows = model_rows(summary["models"]);
  if (const double spent = summary["spent_usd"]; spent > 0) {
    rows.push_back({"spent", fmt::format("${:.2f} in all", spent)});
  }
  invocation.json() ? print_json(summary) : print(text + '\n' + table(rows));
  return all_confirmed ? exit_done : exit_failed;
}

}  // namespace kevo::cli
