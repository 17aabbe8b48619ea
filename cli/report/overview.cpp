// The first screen: the conclusion, a row for each problem, and the command that ships it.
#include <algorithm>
#include <set>

#include "cli/report/parts.hpp"

namespace kevo::page {
namespace {

std::string period(const Report& report) {
  if (report.since == 0) return "everything up to " + date(report.until);
  const auto seconds = static_cast<double>(report.until - report.since) / 1000;
  return fmt::format("the {} up to {}", span_text(seconds), date(report.until));
}

std::string effort(const Report& report) {
  std::int64_t kernels = 0;
  std::int64_t replies = 0;
  std::set<std::string> devices;
  for (const ProblemReport& problem : report.problems) {
    kernels += problem.kernels;
    devices.insert(problem.validation.environment.device);
  }
  for (const auto& [name, account] : report.models) replies += account.replies;
  const double usd = usd_of_replies(report);
  return fmt::format("{} judged on {} · {}{} · {} spent in all", counted(kernels, "kernel"),
                     fmt::join(devices, " and "), counted(replies, "model reply", "model replies"),
                     usd_text(usd) == usd_text(report.spent_usd) ? "" : " for " + usd_text(usd),
                     usd_text(report.spent_usd));
}

std::string news(const ProblemReport& problem) {
  if (!problem.earlier_champion) return "first champion";
  if (problem.earlier_champion->kernel == problem.champion->kernel) return "unchanged";
  return change(problem.earlier_champion->confirmation.time_ms.value /
                problem.champion->confirmation.time_ms.value);
}

Html floor_cell(const Confirmation& confirmed) {
  const auto& measured = confirmed.judgement.measurement;
  if (!measured || measured->floor_ms <= 0) return Html("<td></td>");
  const double share = measured->share_of_ceiling();
  return Html(R"(<td class="share" data-label="of the limit">{} {:.0f}%</td>)", meter(share),
              100 * share);
}

Html figure_cells(const ProblemReport& problem, bool with_news) {
  if (!problem.champion) {
    return Html(R"(<td colspan="{}" class="quiet wide">{} judged, none confirmed</td>)",
                with_news ? 5 : 4, counted(problem.kernels, "kernel"));
  }
  const Confirmation& confirmed = problem.champion->confirmation;
  Html cells(
      R"(<td><b class="speedup">{}</b> <small>{}</small></td><td class="quiet against">{}{}</td>)"
      R"(<td class="times"><span class="quiet">{} →</span> {}</td>{})",
      factor(confirmed.speedup.value), bounds(confirmed.speedup), confirmed.baseline,
      problem.baseline_is_truth ? ", which is also the truth" : "", duration(confirmed.baseline_ms),
      duration(confirmed.time_ms.value), floor_cell(confirmed));
  if (with_news)
    cells += Html(R"(<td class="wide" data-label="in this period">{}</td>)", news(problem));
  return cells;
}

Html problem_table(const Report& report) {
  const bool with_news = report.since > 0;
  Html rows;
  for (const ProblemReport& problem : report.problems) {
    rows += Html(R"(<tr><th><a href="#problem-{0}">{0}</a></th><td>{1}</td>{2}</tr>)", problem.name,
                 advice_badge(problem), figure_cells(problem, with_news));
  }
  return Html(
      R"(<table class="overview"><thead><tr><th>Problem</th><th>Advice</th>)"
      "<th>Speed-up, 95% interval</th><th>Against</th><th>Time</th><th>Of the hardware’s limit</th>"
      "{}</tr></thead><tbody>{}</tbody></table>",
      with_news ? Html("<th>In this period</th>") : Html(), rows);
}

Html command_box(std::string_view label, const std::string& command) {
  if (command.empty()) return {};
  return Html(R"(<div class="command"><span>{}</span><code>{}</code></div>)", label, command);
}

Html doubts(const Report& report) {
  Html items;
  for (const ProblemReport& problem : report.problems) {
    if (problem.advice != Advice::look_first || !improved(problem)) continue;
    items +=
        Html(R"(<p class="quiet"><b class="doubt">{}</b>: {}.</p>)", problem.name, problem.why);
  }
  return items;
}

std::vector<std::string> present_trouble(const Report& report) {
  std::vector<std::string> lines = report.trouble;
  for (const ProblemReport& problem : report.problems) {
    for (const std::string& line : problem.trouble) lines.push_back(problem.name + ": " + line);
  }
  return lines;
}

std::vector<std::string> withdrawals(const Report& report) {
  std::vector<std::string> lines;
  for (const ProblemReport& problem : report.problems) {
    for (const Withdrawal& each : problem.withdrawals) {
      lines.insert(
          each.folders.empty() ? lines.end() : lines.begin(),
          fmt::format("{}: {} ({})", problem.name, withdrawal_text(each), date(each.when)));
    }
  }
  return lines;
}

Html interruptions_link(const Report& report) {
  if (report.interruptions == 0) return {};
  return Html(R"( · <a href="#interruptions">{}</a>)",
              counted(report.interruptions, "interruption"));
}

bool beats_baseline(const ProblemReport& problem) {
  return problem.advice == Advice::ship || problem.advice == Advice::look_first;
}

std::vector<std::string> names_improved(const Report& report, Advice advice) {
  std::vector<std::string> names;
  for (const ProblemReport& problem : report.problems) {
    if (improved(problem) && problem.advice == advice) names.push_back(problem.name);
  }
  return names;
}

std::string good_news(const Report& report) {
  const auto ready = std::ssize(names_improved(report, Advice::ship));
  const auto doubtful = std::ssize(names_improved(report, Advice::look_first));
  if (report.problems.size() == 1) {
    const ProblemReport& only = report.problems[0];
    const Confirmation& confirmed = only.champion->confirmation;
    return fmt::format("{} is {} than {}{}", only.name, change(confirmed.speedup.value),
                       confirmed.baseline, ready > 0 ? ", and ready to ship" : ", but look first");
  }
  if (ready == 0) return counted(doubtful, "faster kernel") + " to look at before shipping";
  const std::string text = counted(ready, "faster kernel") + " ready to ship";
  return doubtful == 0 ? text : fmt::format("{}, and {} to look at first", text, doubtful);
}

/// Exports the problems that improved and have this advice; empty if there are none.
std::string export_command(const Report& report, Advice advice) {
  const std::vector<std::string> names = names_improved(report, advice);
  if (names.empty()) return "";
  // A problem's name has only letters, digits, `_` and `-`, so a shell needs no quotes for it.
  return fmt::format("kevo export {} -o kernels{}", fmt::join(names, " "),
                     names.size() == 1 ? '/' + names[0] : "");
}

}  // namespace

Html advice_badge(const ProblemReport& problem) {
  constexpr std::array labels{"Ship", "Look first", "Keep the baseline", "No champion"};
  const Advice advice = problem.advice;
  if (advice <= Advice::look_first && !improved(problem)) {
    return Html(R"(<span class="badge">Nothing new</span>)");
  }
  return Html(R"(<span class="badge {}">{}</span>)", name_of(advice),
              labels.at(static_cast<std::size_t>(advice)));
}

Html overview(const Report& report) {
  Html body(R"(<p class="quiet"><b>kevo</b> report of {}</p><h1>{}</h1>)", period(report),
            conclusion(report));
  if (report.problems.empty()) {
    body += command_box("To begin", "kevo run cpu_matmul --for 1m");
  } else {
    body += Html(R"(<p class="quiet">{}{}</p>)", effort(report), interruptions_link(report));
    body += problem_table(report);
    body += command_box("To ship", export_command(report, Advice::ship));
    body += doubts(report);
    body += command_box("After a look", export_command(report, Advice::look_first));
  }
  return Html("<header>{}{}{}</header>", body, notice("Withdrawn", withdrawals(report)),
              notice("Needs you", present_trouble(report)));
}

bool improved(const ProblemReport& problem) {
  return beats_baseline(problem) && (!problem.earlier_champion ||
                                     problem.earlier_champion->kernel != problem.champion->kernel);
}

std::string conclusion(const Report& report) {
  if (report.problems.empty()) return "Nothing has been searched yet";
  if (std::ranges::any_of(report.problems, improved)) return good_news(report);
  if (std::ranges::any_of(report.problems, beats_baseline)) return "Nothing new to ship";
  return "Nothing to ship: no confirmed kernel beats its baseline";
}

}  // namespace kevo::page
