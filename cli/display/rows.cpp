#include "cli/display/rows.hpp"

#include <fmt/format.h>

#include <map>

#include "util/text.hpp"

namespace kevo::cli {
namespace {

void add_warning(Rows& rows, const std::string& label, const std::string& text) {
  add_row(rows, styled(Style::doubtful, label), text);
}

std::string case_text(const api::CaseTiming& timed, const std::string& overall_baseline) {
  const bool names_own = !timed.baseline.empty() && timed.baseline != overall_baseline;
  std::string text =
      fmt::format("{}\n{}, {} against {}{}", workload_text(timed.workload),
                  time_text(timed.time.value), interval_text(timed.speedup),
                  names_own ? timed.baseline + " at " : "", time_text(timed.baseline_ms));
  if (!timed.champion) return text;
  return fmt::format("{}\nits own champion, {}: {}, {}", text, short_id(timed.champion->id),
                     time_text(timed.champion->time.value), interval_text(timed.champion->speedup));
}

void add_other_baselines(Rows& rows, const std::vector<api::Baseline>& all,
                         const std::string& fastest) {
  for (const auto& [name, time_ms, speedup, version, cases] : all) {
    if (name == fastest) continue;
    add_row(rows, "also timed",
            (speedup.value > 0 ? interval_text(speedup) + " against " : "") + name + " at " +
                time_text(time_ms) + in_cases_text(cases));
  }
}

std::string resources_text(const Resources& used) {
  std::string text = fmt::format("{}, {} spilled, {} shared, {} of {}, occupancy {:.0f}%",
                                 counted(used.registers, "register"), bytes_text(used.spill_bytes),
                                 bytes_text(used.shared_bytes), counted(used.blocks, "block"),
                                 counted(used.block_threads, "thread"), 100 * used.occupancy);
  if (used.launches > 1) text += fmt::format(", {} launches", used.launches);
  if (used.workspace_bytes > 0) text += ", " + bytes_text(used.workspace_bytes) + " of workspace";
  return text;
}

std::string errors_text(const api::Errors& errors, std::size_t max_families) {
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [family, error] : errors) {
    const double size = error.value_or(HUGE_VAL);
    const std::string text = family + (error ? fmt::format("={:.2g}", size) : " not finite");
    ranked.emplace(size, styled(size > 1 ? Style::bad : Style::plain, text));
  }
  std::vector<std::string> parts;
  for (const auto& [size, text] : ranked) {
    if (parts.size() < max_families) parts.push_back(text);
  }
  const std::size_t rest = ranked.size() - parts.size();
  return joined(parts) + (rest > 0 ? fmt::format(" and {} smaller", rest) : "");
}

std::string checks_text(const std::vector<Check>& checks) {
  std::vector<std::string> passed;
  std::string rest;
  for (const Check& check : checks) {
    const std::string detail = check.detail.empty() ? "" : ": " + headline(check.detail, 200);
    if (check.outcome == CheckOutcome::passed) {
      passed.push_back(check.name + " passed" + detail);
    } else if (check.outcome == CheckOutcome::failed) {
      rest += styled(Style::bad, check.name + " failed") + detail + '\n';
    } else {
      rest += styled(Style::doubtful, check.name + " not checked") + detail + '\n';
    }
  }
  return rest + joined(passed);
}

}  // namespace

void add_row(Rows& rows, const std::string& label, const std::string& text) {
  if (!text.empty()) rows.push_back({label, text});
}

void add_figures(Rows& rows, const api::Confirmed& confirmed) {
  const Interval& time = confirmed.time;
  add_row(rows, "time",
          fmt::format("{} ({} to {})", time_text(time.value), time_text(time.low),
                      time_text(time.high)));
  add_row(rows, "speed-up",
          fmt::format("{} against {} at {}{}", interval_text(confirmed.speedup), confirmed.baseline,
                      time_text(confirmed.baseline_ms),
                      confirmed.speedup.value < 1 ? ": slower than the baseline" : ""));
  add_other_baselines(rows, confirmed.baselines, confirmed.baseline);
  if (confirmed.cases.size() > 1) {
    add_row(rows, "worst case", gain_cell(confirmed.worst_case_speedup));
    for (std::size_t i = 0; i < confirmed.cases.size(); ++i) {
      add_row(rows, fmt::format("case {}", i + 1),
              case_text(confirmed.cases[i], confirmed.baseline));
    }
  }
  if (const auto& sustained = confirmed.sustained) {
    add_row(
        rows, "sustained",
        fmt::format("{} against {}{}{}", time_text(sustained->time_ms),
                    time_text(sustained->baseline_ms),
                    confirmed.cases.size() > 1 ? in_cases_text({sustained->case_index}) : "",
                    sustained->sm_mhz > 0 ? fmt::format(", at {} MHz", sustained->sm_mhz) : ""));
  }
  add_row(rows, "throttling", throttling_text(confirmed.throttling));
  if (confirmed.measurement && confirmed.measurement->below_floor) {
    add_warning(rows, "warning",
                "faster than this device can move the data: look before trusting it");
  }
}

void add_measurement(Rows& rows, const std::optional<Measurement>& measured, bool in_full) {
  if (!measured) return;
  if (measured->floor_ms > 0) {
    add_row(rows, "roofline",
            fmt::format("{}; the kernel reaches {:.0f}% of that speed",
                        time_text(measured->floor_ms), 100 * measured->share_of_ceiling()));
  }
  if (!in_full) return;
  if (measured->resources.registers > 0)
    add_row(rows, "resources", resources_text(measured->resources));
  add_row(rows, "bottleneck", std::string(trim(measured->digest)));
}

void add_checks(Rows& rows, const api::Errors& errors, const std::vector<Check>& checks,
                std::size_t max_families) {
  add_row(rows, "error/allowed", errors_text(errors, max_families));
  add_row(rows, "checks", checks_text(checks));
}

void add_caveats(Rows& rows, const api::Conditions& conditions) {
  if (conditions.baseline_is_truth) {
    add_warning(rows, "truth",
                "the check is weaker: with no reference, outputs are compared with the baseline's, "
                "which has rounding errors of its own");
  }
  if (conditions.tolerance_factor != 1) {
    add_warning(rows, "tolerance",
                fmt::format("the problem's tolerance_factor allows {:g} times the usual error",
                            conditions.tolerance_factor));
  }
  for (const auto& [name, reason] : conditions.missing_baselines) {
    add_warning(rows, "missing", fmt::format("{} is not raced: {}", name, reason));
  }
  for (const std::string& warning : conditions.warnings) add_warning(rows, "warning", warning);
}

void add_reference(Rows& rows, const api::ProblemStatus& problem) {
  if (problem.reference_ms > 0 && problem.baseline != plain_reference_name) {
    add_row(rows, "reference", time_text(problem.reference_ms));
  }
}

void add_validation(Rows& rows, const api::ProblemStatus& problem) {
  add_row(rows, "device", problem.device);
  add_reference(rows, problem);
  add_row(rows, "to beat", problem.baseline + " at " + time_text(problem.baseline_ms));
  add_other_baselines(rows, problem.baselines, problem.baseline);
  for (const std::string& note : problem.notes) add_row(rows, "note", note);
  add_caveats(rows, problem);
}

void add_champion(Rows& rows, const api::Champion& champion) {
  add_row(rows, champion.champion ? "best" : "kernel",
          styled(Style::strong, champion.id) + (champion.pinned ? ", pinned" : "") +
              ", confirmed " + ago(champion.promoted));
  if (champion.outdated) {
    add_warning(rows, "outdated",
                "the judge, a baseline or kevo's library has changed since then; `kevo run " +
                    champion.problem + "` confirms it again");
  }
  add_row(rows, "origin", origin_text(champion));
  add_figures(rows, champion.confirmation);
  add_row(rows, "knobs", describe(champion.knobs));
  add_row(rows, "idea", idea_summary(champion));
}

void add_withdrawals(Rows& rows, const std::vector<Withdrawal>& withdrawals,
                     const std::string& lead) {
  constexpr std::size_t latest = 3;
  for (std::size_t i = 0; i < withdrawals.size(); ++i) {
    if (withdrawals[i].folders.empty() && i + latest < withdrawals.size()) continue;
    add_row(
        rows, styled(Style::bad, "withdrawn"),
        fmt::format("{}{} ({})", lead, withdrawal_text(withdrawals[i]), ago(withdrawals[i].when)));
  }
}

void add_advice(Rows& rows, const api::Champion& champion) {
  const std::string command = fmt::format("`kevo export {} -o DIR`", champion.problem);
  add_row(rows, "ship",
          advice_word(champion.advice) + ": " + (champion.why.empty() ? command : champion.why));
}

void add_models(Rows& rows, const std::vector<api::Model>& models) {
  if (models.empty())
    add_row(rows, "model", "none is configured, so all that the search does is tune knobs");
  for (const api::Model& model : models) {
    std::string text = fmt::format("{} ({})", model.name, model.api);
    if (model.calls > 0) text += ", " + counted(model.calls, "call") + " open";
    if (!model.available) text += ", " + styled(Style::bad, "unavailable");
    add_row(rows, "model", text + (model.trouble.empty() ? "" : ": " + model.trouble));
  }
}

}  // namespace kevo::cli
