#include "cli/display/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "util/text.hpp"

namespace kevo::cli {
namespace {

using Problems = std::vector<api::ProblemStatus>;

std::string day_cell(std::optional<double> gain) {
  if (!gain) return styled(Style::good, "new");
  if (gain == 1) return "-";
  return gain >= 2 ? gain_cell(gain)
                   : styled(gain > 1 ? Style::good : Style::bad,
                            fmt::format("{:+.1f}%", 100 * (*gain - 1)));
}

const std::string& baseline_of(const api::ProblemStatus& problem) {
  return problem.best ? problem.best->confirmation.baseline : problem.baseline;
}

api::Lines champion_cells(const api::ProblemStatus& problem) {
  const std::string name = styled(Style::strong, problem.problem);
  if (!problem.best) return {name, "-", "-", "none confirmed yet", "-", "-", "-", ""};
  const api::Confirmed& confirmed = problem.best->confirmation;
  const Interval& speedup = confirmed.speedup;
  const double share = confirmed.measurement.value_or(Measurement{}).share_of_ceiling();
  return {name,
          short_id(problem.best->id),
          time_text(confirmed.time.value),
          gain_cell(speedup.value) + ' ' +
              styled(Style::faint, figure_text(speedup.low) + '-' + figure_text(speedup.high)),
          share > 0 ? fmt::format("{:.0f}%", 100 * share) : "-",
          day_cell(problem.gain_24h),
          advice_word(problem.best->advice) + (problem.best->outdated ? ", outdated"
                                               : problem.best->pinned ? ", pinned"
                                                                      : ""),
          styled(Style::accent, sparkline(problem.trend))};
}

std::string verdicts_text(const api::VerdictCounts& verdicts, std::int64_t queued) {
  api::Lines parts;
  for (const char* verdict : names_of(Verdict{})) {
    const std::int64_t count = verdicts.contains(verdict) ? verdicts.at(verdict) : 0;
    if (count > 0) parts.push_back(count_text(count) + ' ' + verdict);
  }
  if (queued > 0) parts.push_back(count_text(queued) + " queued");
  return parts.empty() ? "none yet" : joined(parts);
}

std::string funnel_text(const api::Funnel& funnel) {
  if (funnel.ideas == 0) return "";
  return fmt::format("{} > {} written > {} compiled > {} right > {}", counted(funnel.ideas, "idea"),
                     count_text(funnel.code_replies), count_text(funnel.compiled_within_one_repair),
                     count_text(funnel.verified_within_one_repair),
                     counted(funnel.champions, "champion"));
}

std::int64_t total_of(const Problems& problems, std::int64_t api::ProblemStatus::* member) {
  std::int64_t total = 0;
  for (const api::ProblemStatus& problem : problems) total += problem.*member;
  return total;
}

std::string state_text(const std::string& state) {
  const Style style = state == "searching"                         ? Style::good
                      : state == "blocked" || state == "set_aside" ? Style::bad
                                                                   : Style::plain;
  return styled(style, replace_all(state, "_", " "));
}

/// Names the problems in each state, unless that takes more than a few words.
std::string states_text(const Problems& problems) {
  constexpr std::size_t max_named = 2;
  std::map<std::string, api::Lines> names;
  for (const api::ProblemStatus& problem : problems)
    names[problem.state].push_back(problem.problem);
  api::Lines parts;
  for (const auto& [state, its] : names) {
    parts.push_back(
        (its.size() > max_named ? counted(std::ssize(its), "problem") : joined(its, " and ")) +
        ' ' + state_text(state));
  }
  return joined(parts);
}

/// Problems that need the same words share a line.
void add_all_advice(Rows& rows, const Problems& problems) {
  constexpr std::size_t max_named = 3;
  api::Lines ready;
  std::map<std::string, api::Lines> doubted;
  for (const api::ProblemStatus& problem : problems) {
    const api::Advice advice = problem.best ? problem.best->advice : api::Advice::no_champion;
    if (advice == api::Advice::ship) ready.push_back(problem.problem);
    if (advice == api::Advice::look_first) doubted[problem.best->why].push_back(problem.problem);
  }
  if (!ready.empty()) {
    add_row(rows, styled(Style::good, "ship"),
            fmt::format("`kevo export {} -o DIR`",
                        ready.size() > max_named ? "PROBLEM..." : joined(ready, " ")));
  }
  for (const auto& [why, names] : doubted) {
    add_row(rows, styled(Style::doubtful, "review"), joined(names) + ": " + why);
  }
}

/// It is no longer news, and no folder here may still hold the kernel.
bool is_settled(const Withdrawal& withdrawal) {
  constexpr Timestamp week_ms = 7 * Timestamp{86'400'000};
  std::error_code unreadable;
  return wall_time() - withdrawal.when > week_ms &&
         std::ranges::none_of(withdrawal.folders, [&](const std::string& folder) {
           return std::filesystem::exists(folder, unreadable);
         });
}

void add_trouble(Rows& rows, const std::string& text) {
  add_row(rows, styled(Style::bad, "trouble"), text);
}

void add_waiting_prompts(Rows& rows, std::int64_t count, std::int64_t pending_turns) {
  if (pending_turns > 0) {
    add_row(rows, "agents", counted(pending_turns, "turn") + " with tool calls to carry out");
  }
  if (count == 0) return;
  add_row(rows, styled(Style::doubtful, "exchange"),
          counted(count, "prompt") + " to answer; see `kevo ask`");
}

}  // namespace

std::string champions_listing(const Problems& problems) {
  std::vector<Column> columns{
      {"PROBLEM"},
      {.heading = "CHAMPION", .dispensable = 4},
      {.heading = "TIME", .numeric = true, .dispensable = 3},
      {"SPEED-UP, INTERVAL"},
      {.heading = "%SOL", .numeric = true, .dispensable = 1, .min_width = 5},
      {.heading = "24H", .numeric = true, .dispensable = 2},
      {"SHIP"}};
  const bool has_trends =
      std::ranges::any_of(problems, [](const auto& one) { return !one.trend.empty(); });
  if (has_trends) columns.push_back({.heading = "TREND", .dispensable = 1});
  std::set<std::string> devices;
  std::set<std::string> baselines;
  for (const api::ProblemStatus& problem : problems) {
    devices.insert(problem.device);
    baselines.insert(baseline_of(problem));
  }
  std::string title = fmt::format("On {}", fmt::join(devices, " and "));
  if (devices.size() == 1 && baselines.size() == 1) {
    title += ", against " + *baselines.begin();
  } else {
    columns.push_back({.heading = "AGAINST", .min_width = 14});
  }
  Rows rows;
  for (const api::ProblemStatus& problem : problems) {
    rows.push_back(champion_cells(problem));
    if (!has_trends) rows.back().pop_back();
    rows.back().push_back(baseline_of(problem) +
                          (devices.size() > 1 ? ", on " + problem.device : ""));
  }
  return paragraph(title) + Listing(columns).lines(rows);
}

std::string problem_report(const api::ProblemStatus& problem) {
  Rows rows;
  if (problem.best) {
    add_champion(rows, *problem.best);
    add_reference(rows, problem);
    add_caveats(rows, problem);
  } else {
    const bool has_no_start =
        problem.reference_ms == 0 && problem.kernels + problem.open_prompts == 0;
    add_row(
        rows, "best",
        std::string("none confirmed yet") +
            (has_no_start ? "; with no kernel to start from, configure a model, or submit a kernel"
                          : ""));
    add_validation(rows, problem);
  }
  add_row(rows, "kernels", verdicts_text(problem.verdicts, problem.queued_kernels));
  add_row(rows, "funnel", funnel_text(problem.funnel));
  if (problem.funnel.code_replies > 0) {
    add_row(rows, "",
            fmt::format("at the first try: {} compiled > {} right{}",
                        count_text(problem.funnel.compiled_first_try),
                        count_text(problem.funnel.verified_first_try),
                        problem.queued_kernels > 0 ? "; queued kernels do not count yet" : ""));
  }
  add_waiting_prompts(rows, problem.parked_prompts, problem.pending_turns);
  for (const std::string& trouble : problem.trouble) add_trouble(rows, trouble);
  add_withdrawals(rows, problem.withdrawals);
  if (problem.best) add_advice(rows, *problem.best);
  return paragraph(fmt::format("{} on {}, {}", styled(Style::strong, problem.problem),
                               problem.device, state_text(problem.state))) +
         table(rows, "  ");
}

std::string attention_report(const api::Summary& summary) {
  Rows rows;
  for (const std::string& trouble : summary.trouble) add_trouble(rows, trouble);
  for (const api::ProblemStatus& problem : summary.problems) {
    for (const std::string& trouble : problem.trouble) {
      add_trouble(rows, problem.problem + ": " + headline(trouble, 400));
    }
    std::vector<Withdrawal> withdrawals = problem.withdrawals;
    std::erase_if(withdrawals, is_settled);
    add_withdrawals(rows, withdrawals, problem.problem + ": ");
  }
  add_all_advice(rows, summary.problems);
  add_waiting_prompts(rows, total_of(summary.problems, &api::ProblemStatus::parked_prompts),
                      total_of(summary.problems, &api::ProblemStatus::pending_turns));
  return table(rows);
}

Rows activity_rows(const api::Status& status) {
  Rows rows{{"kevod", status.mode == "service" ? fmt::format("running, pid {}", status.pid)
                                               : "on demand: it searches only during `kevo run`"}};
  add_row(rows, "search", states_text(status.problems));
  for (const api::Worker& worker : status.workers) {
    add_row(rows, "worker",
            fmt::format("{} {}{}, {}", worker.name, state_text(worker.state),
                        worker.detail.empty() ? "" : " (" + headline(worker.detail, 100) + ')',
                        counted(worker.evaluations, "evaluation")));
  }
  add_row(rows, "funnel", funnel_text(status.funnel));
  if (!status.problems.empty()) {
    const std::int64_t queued = total_of(status.problems, &api::ProblemStatus::queued_kernels);
    add_row(rows, "kernels", verdicts_text(status.verdicts, queued));
  }
  add_models(rows, status.models);
  add_row(rows, "spent", spending_text(status.spent_usd, status.budget_usd));
  return rows;
}

}  // namespace kevo::cli
