#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/overview.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/clock.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

/// Between lines of progress where none can be redrawn, as in a log file.
constexpr std::chrono::seconds heartbeat{30};
constexpr std::size_t bar_width = 12;

Json request_for(const Invocation& invocation) {
  Json request{{"until_idle", invocation.has("until-idle")}};
  if (invocation.has("seeds") && invocation.has("no-seeds")) {
    throw UsageError("give --seeds or --no-seeds, not both");
  }
  if (invocation.has("seeds") || invocation.has("no-seeds"))
    request["seeds"] = invocation.has("seeds");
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

std::string work_text(const Json& progress) {
  std::string text = counted(progress["judged"], "kernel") + " judged";
  if (const auto queued = progress.value("queued", std::int64_t{0}); queued > 0) {
    text += fmt::format(", {} queued", queued);
  }
  if (progress["spent_usd"] > 0) text += ", " + spending_text(progress) + " spent";
  if (progress["idle"] && !progress["finishing"]) text += ", nothing to do for now";
  return text;
}

std::string summary_text(const Json& summary) {
  const Json& problems = summary["problems"];
  const std::string found = problems.size() == 1
                                ? problem_report(problems[0])
                                : champions_listing(problems) + attention_report(summary);
  Rows rows = model_rows(summary["models"]);
  if (summary["spent_usd"] > 0)
    rows.push_back({"spent", usd_text(summary["spent_usd"]) + " in all"});
  return '\n' + found + '\n' + table(rows);
}

/// Shows a run's events, and passes Ctrl-C on to kevod.
class Watcher {
 public:
  Watcher(Client& client, Json& request)
      : client_(client), request_(request), length_(request.value("seconds", 0.0)) {}

  void on_event(const Json& event) {
    const std::string kind = text_of(event, "kind");
    if (kind == "started") {
      progress_.log(opening(event));
      catch_interrupt();
      finishing_ = false;
    } else if (kind == "progress") {
      on_progress(event);
    } else if (!kind.empty()) {
      log(event_text(event));
    }
    if (interrupted() && !std::exchange(finishing_, true)) {
      log("ending once the best kernel is confirmed; Ctrl-C again to leave at once");
      client_.signal("finish");
    }
  }

 private:
  void on_progress(const Json& event) {
    const Json& left = event["seconds_left"];
    // A service that takes over is sent the request again, and should only run for the rest.
    if (left.is_number()) request_["seconds"] = left;

    // The time comes first, since a narrow terminal cuts the end.
    std::string text = work_text(event);
    if (event["finishing"]) {
      text = "finishing, " + text;
    } else if (left.is_number()) {
      text = span_text(left) + " left, " + text;
    }
    if (!progress_.live() && Clock::now() - last_line_ > heartbeat) log(text);
    if (left.is_number() && length_ > 0) {
      text = progress_bar(1 - left.get<double>() / length_, bar_width) + ' ' + text;
    }
    progress_.set_footer(stamped(text));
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
  double length_;  ///< In seconds; 0 if the run has no deadline.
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
  report(invocation, summary, summary_text(summary));
  const bool all_confirmed = std::ranges::none_of(
      summary["problems"], [](const Json& problem) { return problem["best"].is_null(); });
  return all_confirmed ? exit_done : exit_failed;
}

}  // namespace kevo::cli
