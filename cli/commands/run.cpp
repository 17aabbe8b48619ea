// The commands that start and stop searches.
#include "cli/commands/commands.hpp"
#include "cli/display/overview.hpp"
#include "util/sandbox_support.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

/// Between lines of progress where none can be redrawn, as in a log file.
constexpr std::chrono::seconds heartbeat{30};
constexpr std::size_t bar_width = 12;

std::string opening(const api::Summary& started) {
  Rows rows;
  for (const api::ProblemStatus& problem : started.problems) {
    add_row(rows, problem.problem,
            fmt::format("on {} ({}); to beat: {} at {}", problem.device, name_of(problem.target),
                        problem.baseline, time_text(problem.baseline_ms)));
    add_caveats(rows, problem);
  }
  add_models(rows, started.models);
  if (const std::string gaps = sandbox_gaps(); !gaps.empty())
    add_row(rows, styled(Style::doubtful, "sandbox"), gaps);
  return std::string(trim(table(rows)));
}

/// The time comes first, since a narrow terminal cuts the end.
std::string progress_text(const api::Progress& now) {
  std::string text = now.finishing      ? "finishing, "
                     : now.seconds_left ? span_text(*now.seconds_left) + " left, "
                                        : "";
  text += counted(now.judged, "kernel") + " judged";
  if (now.queued > 0) text += fmt::format(", {} queued", now.queued);
  for (const Id& kernel : now.confirming) text += ", confirming " + short_id(kernel);
  if (now.finishing && now.calls > 0) text += ", waiting for " + counted(now.calls, "model call");
  if (now.spent_usd > 0) text += ", " + spending_text(now.spent_usd, now.budget_usd) + " spent";
  return now.idle && !now.finishing ? text + ", nothing to do for now" : text;
}

std::string summary_text(const api::Summary& summary) {
  const std::string found = summary.problems.size() == 1
                                ? problem_report(summary.problems[0])
                                : champions_listing(summary.problems) + attention_report(summary);
  Rows rows;
  add_models(rows, summary.models);
  if (summary.spent_usd > 0) add_row(rows, "spent", usd_text(summary.spent_usd) + " in all");
  return '\n' + found + '\n' + table(rows);
}

/// Shows a run's events, and passes Ctrl-C on to kevod.
class Watcher {
 public:
  explicit Watcher(Client& client) : client_(client) {}

  api::Summary run(api::RunRequest request) {
    request_ = std::move(request);
    length_ = request_.seconds.value_or(0);
    return client_.call(api::run, request_, std::bind_front(&Watcher::on_event, this));
  }

 private:
  void on_event(const Json& json) {
    const std::string kind = json.is_null() ? "" : json.value("kind", "");
    if (kind == "started") {
      progress_.log(opening(json));
      catch_interrupt();
      finishing_ = false;
    } else if (kind == "progress") {
      on_progress(json);
    } else if (!kind.empty()) {
      log(event_text(json));
    }
    if (interrupted() && !std::exchange(finishing_, true)) {
      log("ending once the best kernel is confirmed; Ctrl-C again to leave at once");
      client_.signal(api::finish.command);
    }
  }

  void on_progress(const api::Progress& now) {
    // A service that takes over is sent the request again, and should only run for the rest.
    if (now.seconds_left) request_.seconds = now.seconds_left;
    if (now.finishing && now.calls > 0 && !std::exchange(told_of_calls_, true)) {
      log(fmt::format("waiting for {} in flight; Ctrl-C {} leaves at once, and they are lost",
                      counted(now.calls, "model call"), finishing_ ? "again" : "twice"));
    }
    std::string text = progress_text(now);
    if (!progress_.live() && Clock::now() - last_line_ > heartbeat) log(text);
    if (now.seconds_left && length_ > 0) {
      text = progress_bar(1 - *now.seconds_left / length_, bar_width) + ' ' + text;
    }
    progress_.set_footer(stamped(text));
  }

  std::string stamped(const std::string& text) const {
    return fmt::format("{:>7}  {}", span_text(ms_since(start_) / 1000), text);
  }

  void log(const std::string& text) {
    progress_.log(stamped(text));
    last_line_ = Clock::now();
  }

  Client& client_;
  api::RunRequest request_;
  double length_ = 0;  ///< In seconds; 0 if the run has no deadline.
  Progress progress_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_line_ = start_;
  bool finishing_ = false;
  bool told_of_calls_ = false;
};

int run(const Invocation& invocation) {
  api::RunRequest request{.add = {.seeds = seeds_option(invocation)},
                          .seconds = invocation.seconds("for"),
                          .until_idle = invocation.has("until-idle"),
                          .screen_only = invocation.has("screen-only"),
                          .model = invocation.text("model"),
                          .price = invocation.text("price"),
                          .effort = invocation.text("effort").value_or(""),
                          .budget_usd = invocation.number("budget"),
                          .past_floor = invocation.has("past-floor"),
                          .turns = invocation.whole_number("turns")};
  if (const auto header = invocation.text("header")) request.headers = {*header};
  for (const std::string option : {"price", "effort", "header"}) {
    if (invocation.has(option) && !request.model)
      throw UsageError("--" + option + " needs --model");
  }
  Client client;
  request.add.problems = problem_refs(invocation.words);
  const api::Summary summary = Watcher(client).run(request);
  // Prompts that wait for the exchange are a normal step on the way to a champion.
  const auto is_fine = [&](const api::ProblemStatus& one) {
    return one.best || one.parked_prompts > 0 || request.screen_only;
  };
  return finish(invocation, summary, summary_text(summary),
                std::ranges::all_of(summary.problems, is_fine));
}

std::string names_text(const api::ProblemsChanged& changed) {
  return changed.problems.empty() ? "nothing: no problem has been added" : joined(changed.problems);
}

int pause(const Invocation& invocation) {
  const auto paused = call(api::pause, {problem_refs(invocation.words)});
  return finish(invocation, paused, fmt::format("Paused {}\n", names_text(paused)));
}

int resume(const Invocation& invocation) {
  const auto resumed = call(api::resume, {problem_refs(invocation.words)});
  return finish(invocation, resumed,
                fmt::format("Resumed {}{}\n", names_text(resumed),
                            resumed.mode == "service" ? "" : "; `kevo run` or kevod will search"));
}

}  // namespace

Commands run_commands() {
  return {
      {.usage = "run PROBLEM...",
       .summary = "Add problems, search in the foreground, and sum up",
       .details =
           "It searches until Ctrl-C unless told otherwise. Before it ends, it waits for the model "
           "calls in flight and confirms the best kernel. A second Ctrl-C leaves at once. The next "
           "run carries on from there.",
       .example = "kevo run softmax layernorm --for 8h",
       .options = {{"for", "TIME", "end after this long, such as 90s, 20m or 8h"},
                   {"until-idle", "", "end when nothing is left to judge or to ask a model"},
                   {"screen-only", "", "tune and confirm nothing, to spare the device"},
                   {"no-seeds", "", "start from the reference alone; remembered for the problem"},
                   {"seeds", "", "undo an earlier --no-seeds"},
                   {"model", "MODEL", "use only this model, from kevo.toml or by its usual name"},
                   {"price", "IN,OUT", "that model's dollars for a million tokens"},
                   {"effort", "LEVEL", "that model's reasoning effort, such as low or high"},
                   {"header", "HEADER", "add a header to its requests, as 'Name: value'"},
                   {"turns", "N",
                    "give each branch N turns as an agent with tools; 1 is a single reply"},
                   {"budget", "USD", "spend at most this much more; a paid model needs a budget"},
                   {"past-floor", "",
                    "pay for ideas even if the problem is at the hardware's floor"}},
       .run = run},
      {.usage = "pause [PROBLEM...]",
       .summary = "Stop searching these problems, or all, until `resume` or `run`",
       .example = "kevo pause softmax",
       .run = pause},
      {.usage = "resume [PROBLEM...]",
       .summary = "Search them again, ending any backoff and retrying what the judge failed on",
       .example = "kevo resume softmax",
       .run = resume},
  };
}

}  // namespace kevo::cli
