// The champion's confirmed figures, and the evidence that it is right.
#include <algorithm>

#include "cli/report/parts.hpp"

namespace kevo::page {
namespace {

Html tile(std::string_view label, const std::string& figure, const std::string& note) {
  return Html("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>", label, figure, note);
}

Html floor_tile(const Confirmation& confirmed) {
  const auto& measured = confirmed.judgement.measurement;
  if (!measured || measured->floor_ms <= 0) return {};
  return tile("Of the hardware’s limit", fmt::format("{:.0f}%", 100 * measured->share_of_ceiling()),
              fmt::format("the floor is {}", duration(measured->floor_ms)));
}

Html error_tile(const ProblemReport& problem) {
  const auto& errors = problem.champion->confirmation.judgement.errors;
  if (errors.empty()) return {};
  const auto worst = std::ranges::max_element(errors, {}, [](auto& entry) { return entry.second; });
  const double percent = 100 * worst->second;
  return tile("Worst error", fmt::format("{:.{}f}%", percent, percent < 10 ? 1 : 0),
              fmt::format("of what is allowed, over {}",
                          counted(std::ssize(errors), "set of inputs", "sets of inputs")));
}

Html tiles(const ProblemReport& problem) {
  const Confirmation& confirmed = problem.champion->confirmation;
  return Html(R"(<dl class="tiles">{}{}{}{}</dl>)",
              tile("Speed-up", factor(confirmed.speedup.value),
                   fmt::format("{} against {}", bounds(confirmed.speedup), confirmed.baseline)),
              tile("Time", duration(confirmed.time_ms.value),
                   fmt::format("the baseline takes {}; {}", duration(confirmed.baseline_ms),
                               counted(confirmed.pairs, "paired round"))),
              floor_tile(confirmed), error_tile(problem));
}

/// The tile has only the fastest, which is the one to beat.
Html slower_baselines(const Confirmation& confirmed) {
  Html lines;
  for (const BaselineTime& other : confirmed.baselines) {
    if (other.name == confirmed.baseline) continue;
    lines += Html(R"(<p class="quiet">Against {}, which takes {}{}: {} ({}).</p>)", other.name,
                  duration(other.time_ms), in_cases_text(other.cases), factor(other.speedup.value),
                  bounds(other.speedup));
  }
  return lines;
}

Html sustained_line(const Confirmation& confirmed) {
  const std::optional<Sustained>& sustained = confirmed.sustained;
  if (!sustained) return {};
  return Html(R"(<p class="quiet">Under sustained load it takes {}{}, and the baseline {}.</p>)",
              duration(sustained->time_ms),
              confirmed.cases.size() > 1 ? in_cases_text({sustained->case_index}) : "",
              duration(sustained->baseline_ms));
}

Html checks(const ProblemReport& problem) {
  const api::Promotion& champion = *problem.champion;
  Html marks;
  for (const Check& check : champion.confirmation.checks) {
    const bool passed = check.outcome == CheckOutcome::passed;
    marks += Html(R"( <span class="{}">{} {}</span>)", passed ? "good" : "doubt",
                  passed ? "✓" : "not checked:", check.name);
  }
  return Html(R"(<p class="checks"><span class="quiet"><code>{}</code> {}confirmed {}; )"
              "it has passed {}</span>{}</p>",
              short_id(champion.kernel), problem.pinned ? "pinned, " : "", date(champion.when),
              passed_text(problem.passed), marks);
}

std::string case_text(const Case& workload) {
  std::string text = describe(workload.dims);
  for (const auto& [name, value] : workload.scalars) text += fmt::format(" {}={:g}", name, value);
  return workload.cache == CacheState::warm ? text + ", warm cache" : text;
}

Html case_champion(const ProblemReport& problem, std::size_t index) {
  if (index >= problem.case_champions.size()) return {};
  const api::CaseChampion& own = problem.case_champions[index];
  if (own.kernel.empty()) return {};
  return Html("<br><small>an export uses <code>{}</code> here: {}</small>", short_id(own.kernel),
              factor(own.speedup.value));
}

Html case_table(const ProblemReport& problem) {
  const std::vector<CaseFigures>& cases = problem.champion->confirmation.cases;
  if (cases.size() < 2 || cases.size() != problem.cases.size()) return {};
  Html rows;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Interval& speedup = cases[i].speedup;
    rows +=
        Html(R"(<tr><td>{}</td><td>{:g}</td><td>{}</td><td>{}</td>)"
             R"(<td><b class="{}">{}</b> <small>{}</small>{}</td></tr>)",
             case_text(problem.cases[i]), problem.cases[i].weight, duration(cases[i].baseline_ms),
             duration(cases[i].time_ms.value), speedup.value < 1 ? "bad" : "",
             factor(speedup.value), bounds(speedup), case_champion(problem, i));
  }
  return Html(R"(<div class="scroll"><table class="numbers"><tr><th>Case</th><th>Weight</th>)"
              "<th>Baseline</th><th>Champion</th><th>Speed-up</th></tr>{}</table></div>",
              rows);
}

Html reservation(const ProblemReport& problem) {
  if (problem.why.empty()) return {};
  return Html(R"(<p class="doubt"><b>{}:</b> {}.</p>)",
              problem.advice == api::Advice::look_first ? "Look first" : "Keep the baseline",
              problem.why);
}

/// What qualifies the figures.
std::vector<std::string> conditions(const ProblemReport& problem) {
  std::vector<std::string> lines;
  if (problem.outdated) {
    lines.emplace_back(
        "These figures are outdated: the judge, a baseline or kevo's library has changed since the "
        "confirmation.");
  }
  if (problem.baseline_is_truth) {
    lines.emplace_back(
        "This problem has no reference, so the truth is only the baseline’s own output. A kernel "
        "counts as right when it agrees with that.");
  }
  if (problem.validation.baseline == plain_reference_name) {
    lines.emplace_back(
        "The speed-up is over the plain reference, not over a tuned library. Add a baseline to "
        "compare with what you run today.");
  }
  const Validation& validated = problem.validation;
  if (validated.reference_ms > 0 && validated.baseline_ms > 1.5 * validated.reference_ms) {
    lines.push_back(fmt::format("The baseline is weak here: even the plain reference is {}.",
                                change(validated.baseline_ms / validated.reference_ms)));
  }
  for (const auto& [name, reason] : validated.missing_baselines) {
    lines.push_back(
        fmt::format("The baseline {} is missing, and was not raced: {}.", name, reason));
  }
  if (problem.champion && problem.champion->confirmation.throttling.kept > 0) {
    lines.push_back("In the race, " + throttling_text(problem.champion->confirmation.throttling) +
                    '.');
  }
  std::ranges::copy(validated.warnings, std::back_inserter(lines));
  return lines;
}

}  // namespace

Html champion_part(const ProblemReport& problem) {
  Html part;
  if (problem.champion) {
    part =
        Html("{}{}{}{}{}{}", reservation(problem), tiles(problem),
             slower_baselines(problem.champion->confirmation),
             sustained_line(problem.champion->confirmation), checks(problem), case_table(problem));
  } else {
    part = Html(
        "<p>No kernel is confirmed yet. The time to beat is {}, by {}. "
        "<code>kevo run {}</code> searches on.</p>",
        duration(problem.validation.baseline_ms), problem.validation.baseline, problem.name);
  }
  return part += notice("Bear in mind", conditions(problem));
}

}  // namespace kevo::page
