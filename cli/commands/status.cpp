// The searches at a glance, once or live.
#include <deque>
#include <thread>

#include "cli/commands/commands.hpp"
#include "cli/display/overview.hpp"

namespace kevo::cli {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr const char* stopped_text = "kevod has stopped; waiting for another";
constexpr double min_period = 0.1;
constexpr std::size_t pace_samples = 30;

/// With one more row at its end.
std::string screen(const api::Status& status, const std::string& label = "",
                   const std::string& text = "") {
  Rows rows = activity_rows(status);
  add_row(rows, label, text);
  api::Lines parts{status.problems.empty()
                       ? paragraph("No problem has been added. Start with `kevo run PROBLEM`.")
                       : champions_listing(status.problems),
                   attention_report(status), table(rows)};
  std::erase(parts, "");
  return joined(parts, "\n");
}

/// Kernels judged in each of the last periods.
class Pace {
 public:
  void note(const api::Status& status) {
    std::int64_t judged = 0;
    for (const auto& [verdict, count] : status.verdicts) judged += count;
    samples_.push_back({Clock::now(), static_cast<double>(judged)});
    if (samples_.size() > pace_samples + 1) samples_.pop_front();
  }

  std::string text() const {
    if (samples_.size() < 2) return "not known yet";
    std::vector<double> counts;
    for (std::size_t i = 1; i < samples_.size(); ++i) {
      counts.push_back(samples_[i].judged - samples_[i - 1].judged);
    }
    const double minutes = Seconds(samples_.back().when - samples_.front().when).count() / 60;
    return fmt::format("{} {:.0f} kernels a minute", styled(Style::accent, sparkline(counts)),
                       (samples_.back().judged - samples_.front().judged) / minutes);
  }

 private:
  struct Sample {
    Clock::time_point when;
    double judged = 0;
  };

  std::deque<Sample> samples_;
};

/// Shows each status in the way that suits the output: redrawn, as JSON Lines, or as a log.
class Monitor {
 public:
  explicit Monitor(bool json) : json_(json) {}

  void show(const api::Status& status) {
    if (json_) {
      print(json_text(status, -1) + '\n');
    } else if (can_redraw_output()) {
      pace_.note(status);
      redraw(frame(status));
    } else {
      if (!last_) print(screen(status) + '\n');
      log_new_events(status.events);
    }
    last_ = status;
  }

  void show_stopped() const {
    if (json_ || !can_redraw_output()) return complain(paragraph(stopped_text));
    redraw(styled(Style::doubtful, stopped_text) + "\n\n" + screen(*last_));
  }

 private:
  /// The newest events fill what the rest leaves of the screen.
  std::string frame(const api::Status& status) const {
    std::string text = screen(status, "pace", pace_.text());
    const auto used = static_cast<std::size_t>(std::ranges::count(text, '\n')) + 2;
    const std::vector<Event>& events = status.events;
    const std::size_t lines = output_size().lines;
    const std::size_t shown = std::min(events.size(), lines - std::min(lines, used));
    for (std::size_t i = events.size() - shown; i < events.size(); ++i) {
      text += fmt::format("\n{:>7}  {}", ago(events[i].when), one_line(event_text(events[i])));
    }
    return text;
  }

  void log_new_events(const std::vector<Event>& events) const {
    const bool some_logged = last_ && !last_->events.empty();
    auto next = some_logged ? std::find(events.rbegin(), events.rend(), last_->events.back()).base()
                            : events.begin();
    for (; next != events.end(); ++next) print(one_line(event_text(*next)) + '\n');
  }

  bool json_;
  Pace pace_;
  std::optional<api::Status> last_;
};

/// Returns whether to go on.
bool rest(Seconds period, Seconds time_left) {
  const auto end = Clock::now() + std::min(period, time_left);
  while (!interrupted() && Clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return !interrupted() && period < time_left;
}

int status(const Invocation& invocation) {
  const api::Status status = call(api::status, {problem_refs(invocation.words)});
  if (invocation.words.empty())
    return finish(invocation, status, screen(status, "archive", status.archive));
  api::Lines reports;
  std::ranges::transform(status.problems, std::back_inserter(reports), problem_report);
  return finish(invocation, status, joined(reports, "\n"));
}

int watch(const Invocation& invocation) {
  const Seconds period(std::max(invocation.seconds("every").value_or(1), min_period));
  const Seconds length(invocation.seconds("for").value_or(HUGE_VAL));
  const auto start = Clock::now();
  Monitor monitor(invocation.json());
  std::optional<Client> client(std::in_place);
  api::StatusRequest request{.problems = problem_refs(invocation.words), .live = true};
  const api::Status first = client->call(api::status, request);
  monitor.show(first);
  if (!request.problems.empty()) {  // by name from now on, since a folder may be added again
    request.problems.clear();
    for (const api::ProblemStatus& one : first.problems) request.problems.push_back({one.problem});
  }
  catch_interrupt();

  // After the first, it never starts a kevod: that would undo `kevo stop`.
  for (bool connected = true; rest(period, length - (Clock::now() - start));) {
    if (!connected && !client.emplace().connect_if_running()) continue;
    std::optional<api::Status> status;
    try {
      status = client->call(api::status, request);
    } catch (const Error&) {
      if (!connected) throw;  // it has only just answered, so this is a refusal
    }
    connected = status.has_value();
    connected ? monitor.show(*status) : monitor.show_stopped();
  }
  return exit_done;
}

}  // namespace

Commands status_commands() {
  return {
      {.usage = "status [PROBLEM...]",
       .summary = "Show the champions, what to ship, the spending and any trouble",
       .details =
           "%SOL is the share of the hardware's speed of light, its roofline, that the champion "
           "reaches. 24H is its gain since this time yesterday. SHIP is yes if it is surely faster "
           "than the baseline and nothing casts doubt on that. Name a problem to see its details.",
       .example = "kevo status",
       .run = status},
      {.usage = "watch [PROBLEM...]",
       .summary = "Show the status live, with trends and recent events",
       .details = "Ctrl-C leaves the search running. A pipe gets the status once and then the "
                  "events; with --json, the status on one line each time.",
       .example = "kevo watch softmax",
       .options = {{"every", "TIME", "refresh this often (1s by default)"},
                   {"for", "TIME", "end after this long"}},
       .run = watch},
  };
}

}  // namespace kevo::cli
