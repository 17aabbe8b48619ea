// The searches at a glance, once or live.
#include <fmt/format.h>

#include <chrono>
#include <deque>
#include <memory>
#include <thread>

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

using Seconds = std::chrono::duration<double>;

constexpr const char* how_to_begin = "No problem has been added. Start with `kevo run PROBLEM`.";
constexpr const char* stopped_text = "kevod has stopped; waiting for another";
constexpr double min_period = 0.1;
constexpr std::size_t pace_samples = 30;

/// The parts that are not empty, with blank lines between them.
std::string stacked(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += text.empty() || part.empty() ? part : '\n' + part;
  return text;
}

std::string screen(const Json& status, const Rows& further_rows) {
  Rows rows = activity_rows(status);
  append(rows, further_rows);
  const Json& problems = status["problems"];
  return stacked({problems.empty() ? paragraph(how_to_begin) : champions_listing(problems),
                  attention_report(status), table(rows)});
}

/// Kernels judged in each of the last periods.
class Pace {
 public:
  void note(const Json& status) {
    std::int64_t judged = 0;
    for (const Json& count : status["verdicts"]) judged += count.get<std::int64_t>();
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

  void show(const Json& status) {
    if (json_) {
      print(json_text(status, -1) + '\n');
    } else if (can_redraw_output()) {
      pace_.note(status);
      redraw(frame(status));
    } else {
      if (last_.is_null()) print(screen(status, {}) + '\n');
      log_new_events(status["events"]);
    }
    last_ = status;
  }

  void show_stopped() const {
    if (json_ || !can_redraw_output()) return complain(paragraph(stopped_text));
    redraw(styled(Style::doubtful, stopped_text) + "\n\n" + screen(last_, {}));
  }

 private:
  /// The newest events fill what the rest leaves of the screen.
  std::string frame(const Json& status) const {
    std::string text = screen(status, {{"pace", pace_.text()}});
    const auto used = static_cast<std::size_t>(std::ranges::count(text, '\n')) + 2;
    const Json& events = status["events"];
    const std::size_t lines = output_size().lines;
    const std::size_t shown = std::min(events.size(), lines - std::min(lines, used));
    for (std::size_t i = events.size() - shown; i < events.size(); ++i) {
      text += fmt::format("\n{:>7}  {}", ago(events[i]["when"]), one_line(event_text(events[i])));
    }
    return text;
  }

  void log_new_events(const Json& events) {
    auto next = events.begin();
    for (auto event = events.begin(); event != events.end(); ++event) {
      if (*event == last_event_) next = event + 1;
    }
    for (; next != events.end(); ++next) print(one_line(event_text(*next)) + '\n');
    if (!events.empty()) last_event_ = events.back();
  }

  bool json_;
  Pace pace_;
  Json last_;
  Json last_event_;
};

/// Returns whether to go on.
bool rest(Seconds period, Seconds time_left) {
  const auto end = Clock::now() + std::min(period, time_left);
  while (!interrupted() && Clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return !interrupted() && period < time_left;
}

}  // namespace

int status(const Invocation& invocation) {
  const Json status = Client().call("status", {{"problems", problem_arguments(invocation.words)}});
  if (invocation.words.empty()) {
    return report(invocation, status, screen(status, {{"archive", text_of(status, "archive")}}));
  }
  std::vector<std::string> reports;
  for (const Json& problem : status["problems"]) reports.push_back(problem_report(problem));
  return report(invocation, status, stacked(reports));
}

int watch(const Invocation& invocation) {
  const Seconds period(std::max(invocation.seconds("every").value_or(1), min_period));
  const Seconds length(invocation.seconds("for").value_or(HUGE_VAL));
  const Json request{{"problems", problem_arguments(invocation.words)}, {"live", true}};
  const auto start = Clock::now();
  Monitor monitor(invocation.json());
  auto client = std::make_unique<Client>();
  monitor.show(client->call("status", request));
  catch_interrupt();

  // After the first, it never starts a kevod: that would undo `kevo stop`.
  for (bool connected = true; rest(period, length - (Clock::now() - start));) {
    if (!connected) client = std::make_unique<Client>();
    if (!connected && !client->connect_if_running()) continue;
    Json status;
    try {
      status = client->call("status", request);
    } catch (const Error&) {
      if (!connected) throw;  // it has only just answered, so this is a refusal
    }
    connected = !status.is_null();
    connected ? monitor.show(status) : monitor.show_stopped();
  }
  return exit_done;
}

}  // namespace kevo::cli
