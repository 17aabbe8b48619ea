#include "cli/display/overview.hpp"

#include <fmt/format.h>

#include "cli/display/advice.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

using Words = std::vector<std::string>;

std::string verdicts_text(const Json& verdicts, std::int64_t queued) {
  Words parts;
  for (const char* verdict : names_of(Verdict{})) {
    const std::int64_t count = verdicts.value(verdict, std::int64_t{0});
    if (count > 0) parts.push_back(count_text(count) + ' ' + verdict);
  }
  if (queued > 0) parts.push_back(count_text(queued) + " queued");
  return parts.empty() ? "none yet" : joined(parts);
}

std::string funnel_text(const Json& funnel) {
  return fmt::format(
      "{} > {} written > {} compiled > {} right > {}", counted(funnel["ideas"], "idea"),
      count_text(funnel["code_replies"]), count_text(funnel["compiled_within_one_repair"]),
      count_text(funnel["verified_within_one_repair"]), counted(funnel["champions"], "champion"));
}

std::string first_try_text(const Json& funnel, std::int64_t queued) {
  return fmt::format("at the first try: {} compiled > {} right{}",
                     count_text(funnel["compiled_first_try"]),
                     count_text(funnel["verified_first_try"]),
                     queued > 0 ? "; queued kernels do not count yet" : "");
}

std::int64_t total_of(const Json& problems, const char* member) {
  std::int64_t total = 0;
  for (const Json& problem : problems) total += problem[member].get<std::int64_t>();
  return total;
}

/// Names the problems in each state, unless that takes more than a few words.
std::string states_text(const Json& problems) {
  constexpr std::size_t max_named = 2;
  std::map<std::string, Words> names;
  for (const Json& problem : problems) names[problem["state"]].push_back(problem["problem"]);
  Words parts;
  for (const auto& [state, its] : names) {
    const Style style = state == "searching" ? Style::good
                        : state == "blocked" ? Style::bad
                                             : Style::plain;
    parts.push_back(
        (its.size() > max_named ? counted(std::ssize(its), "problem") : joined(its, " and ")) +
        ' ' + styled(style, replace_all(state, "_", " ")));
  }
  return joined(parts);
}

Rows worker_rows(const Json& workers) {
  Rows rows;
  for (const Json& worker : workers) {
    const std::string state = replace_all(worker["state"], "_", " ");
    const std::string detail = text_of(worker, "detail");
    rows.push_back(
        {"worker", fmt::format("{} {}{}, {}", text_of(worker, "name"),
                               styled(state == "set aside" ? Style::bad : Style::plain, state),
                               detail.empty() ? "" : " (" + headline(detail, 100) + ')',
                               counted(worker["evaluations"], "evaluation"))});
  }
  return rows;
}

/// Problems that need the same words share a line.
Rows advice_rows(const Json& problems) {
  constexpr std::size_t max_named = 3;
  Words ready;
  std::map<std::string, Words> doubted;
  for (const Json& problem : problems) {
    if (problem["best"].is_null()) continue;
    const Advice advice = advice_on(problem["best"]);
    if (advice.answer == Advice::Answer::yes) ready.push_back(problem["problem"]);
    if (advice.answer == Advice::Answer::look) doubted[advice.why].push_back(problem["problem"]);
  }
  Rows rows;
  if (!ready.empty()) {
    rows.push_back({styled(Style::good, "ship"),
                    fmt::format("`kevo export {} -o DIR`",
                                ready.size() > max_named ? "PROBLEM..." : joined(ready, " "))});
  }
  for (const auto& [why, names] : doubted) {
    rows.push_back({styled(Style::doubtful, "look"), joined(names) + ": " + why});
  }
  return rows;
}

std::string no_champion_text(const Json& problem) {
  const bool nothing_to_start_from =
      problem["reference_ms"] == 0 && problem["kernels"] == 0 && problem["open_prompts"] == 0;
  return std::string("none confirmed yet") +
         (nothing_to_start_from
              ? "; with no kernel to start from, configure a model, or submit a kernel"
              : "");
}

std::vector<std::string> trouble_row(const std::string& text) {
  return {styled(Style::bad, "trouble"), text};
}

Rows exchange_rows(std::int64_t parked) {
  if (parked == 0) return {};
  return {{styled(Style::doubtful, "exchange"),
           counted(parked, "prompt") + " to answer; see `kevo ask`"}};
}

}  // namespace

std::string problem_report(const Json& problem) {
  const Json& best = problem["best"];
  Rows rows{{"best", no_champion_text(problem)}};
  if (best.is_null()) {
    append(rows, validation_rows(problem));
  } else {
    rows = champion_rows(best);
    if (problem["reference_ms"] > 0 && problem["baseline"] != plain_reference_name) {
      rows.push_back({"reference", time_text(problem["reference_ms"])});
    }
    append(rows, caveat_rows(problem));
  }
  rows.push_back({"kernels", verdicts_text(problem["verdicts"], problem["queued_kernels"])});
  const Json& funnel = problem["funnel"];
  if (funnel["ideas"] > 0) rows.push_back({"funnel", funnel_text(funnel)});
  if (funnel["code_replies"] > 0) {
    rows.push_back({"", first_try_text(funnel, problem["queued_kernels"])});
  }
  append(rows, exchange_rows(problem["parked_prompts"]));
  for (const Json& trouble : problem["trouble"]) rows.push_back(trouble_row(trouble));
  if (!best.is_null()) rows.push_back({"ship", advice_text(best)});
  return paragraph(fmt::format("{} on {}, {}", styled(Style::strong, text_of(problem, "problem")),
                               text_of(problem, "device"),
                               replace_all(problem["state"], "_", " "))) +
         table(rows, "  ");
}

std::string attention_report(const Json& status) {
  const Json& problems = status["problems"];
  Rows rows;
  for (const Json& trouble : status.value("trouble", Json::array()))
    rows.push_back(trouble_row(trouble));
  for (const Json& problem : problems) {
    for (const Json& trouble : problem["trouble"]) {
      rows.push_back(trouble_row(text_of(problem, "problem") + ": " +
                                 headline(trouble.get<std::string>(), 400)));
    }
  }
  append(rows, advice_rows(problems));
  append(rows, exchange_rows(total_of(problems, "parked_prompts")));
  return table(rows);
}

Rows activity_rows(const Json& status) {
  const Json& problems = status["problems"];
  Rows rows{{"kevod", status["mode"] == "service"
                          ? fmt::format("running, pid {}", status["pid"].get<int>())
                          : "on demand: it searches only during `kevo run`"}};
  if (!problems.empty()) rows.push_back({"search", states_text(problems)});
  append(rows, worker_rows(status["workers"]));
  if (status["funnel"]["ideas"] > 0) rows.push_back({"funnel", funnel_text(status["funnel"])});
  if (!problems.empty()) {
    rows.push_back(
        {"kernels", verdicts_text(status["verdicts"], total_of(problems, "queued_kernels"))});
  }
  append(rows, model_rows(status["models"]));
  rows.push_back({"spent", spending_text(status)});
  return rows;
}

Rows model_rows(const Json& models) {
  if (models.empty()) {
    return {
        {"model", std::string("none is configured, so all that the search does is tune knobs")}};
  }
  Rows rows;
  for (const Json& model : models) {
    std::string text = fmt::format("{} ({})", text_of(model, "name"), text_of(model, "api"));
    if (model["calls"] > 0) text += ", " + counted(model["calls"], "call") + " open";
    if (!model["available"]) text += ", " + styled(Style::bad, "unavailable");
    if (!text_of(model, "trouble").empty()) text += ": " + text_of(model, "trouble");
    rows.push_back({"model", text});
  }
  return rows;
}

std::string spending_text(const Json& status) {
  const Json budget = status.value("budget_usd", Json());
  return usd_text(status["spent_usd"]) + (budget.is_number() ? " of " + usd_text(budget) : "");
}

std::string event_text(const Json& event) {
  static const std::map<std::string, Style> styles{{"champion", Style::good},
                                                   {"fastest", Style::strong},
                                                   {"judged", Style::faint},
                                                   {"trouble", Style::doubtful},
                                                   {"outage", Style::doubtful}};
  const auto style = styles.find(text_of(event, "kind"));
  const std::string problem = text_of(event, "problem");
  return styled(style == styles.end() ? Style::plain : style->second,
                problem + (problem.empty() ? "" : ": ") + text_of(event, "text"));
}

}  // namespace kevo::cli
