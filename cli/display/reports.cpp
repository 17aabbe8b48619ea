#include "cli/display/reports.hpp"

#include <fmt/format.h>

#include <map>

#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

std::vector<std::string> warning_row(const std::string& label, const std::string& text) {
  return {styled(Style::doubtful, label), text};
}

std::string speedup_text(const Json& figures) {
  return fmt::format("{} ({} to {})", gain_cell(figures["speedup"]),
                     figure_text(figures["speedup_low"]), figure_text(figures["speedup_high"]));
}

std::string workload_text(const Json& workload) {
  std::string text;
  for (const char* group : {"dims", "scalars"}) {
    for (const auto& [name, value] : workload[group].items()) {
      text += fmt::format("{}={:.12g} ", name, value.get<double>());
    }
  }
  return fmt::format("{}{} cache, weight {:g}", text, text_of(workload, "cache"),
                     workload["weight"].get<double>());
}

Rows case_rows(const Json& cases) {
  Rows rows;
  for (const Json& each : cases) {
    std::string text =
        fmt::format("{}\n{}, {} against {}", workload_text(each), time_text(each["time_ms"]),
                    speedup_text(each), time_text(each["baseline_ms"]));
    if (const Json own = each.value("champion", Json()); own.is_object()) {
      text += fmt::format("\nits own champion, {}: {}, {}", short_id(own["id"]),
                          time_text(own["time_ms"]), speedup_text(own));
    }
    rows.push_back({fmt::format("case {}", rows.size() + 1), text});
  }
  return rows;
}

/// Those that the speed-up is not measured against.
Rows other_baseline_rows(const Json& view) {
  Rows rows;
  for (const Json& other : view.value("baselines", Json::array())) {
    if (other["name"] == view["baseline"]) continue;
    const std::string text = text_of(other, "name") + " at " + time_text(other["time_ms"]);
    rows.push_back({"also timed",
                    other.contains("speedup") ? speedup_text(other) + " against " + text : text});
  }
  return rows;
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

std::string errors_text(const Json& errors, std::size_t max_families) {
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [family, error] : errors.items()) {
    const double size = error.is_number() ? error.get<double>() : HUGE_VAL;
    const std::string text =
        family + (error.is_number() ? fmt::format("={:.2g}", size) : " not finite");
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

Rows figure_rows(const Json& confirmed) {
  Rows rows{
      {"time",
       fmt::format("{} ({} to {})", time_text(confirmed["time_ms"]),
                   time_text(confirmed["time_low_ms"]), time_text(confirmed["time_high_ms"]))},
      {"speed-up", fmt::format("{} against {} at {}{}", speedup_text(confirmed),
                               text_of(confirmed, "baseline"), time_text(confirmed["baseline_ms"]),
                               confirmed["speedup"] < 1 ? ": slower than the baseline" : "")}};
  append(rows, other_baseline_rows(confirmed));
  const Json& measurement = confirmed["measurement"];
  if (measurement.is_null()) return rows;
  if (measurement["case_times_ms"].size() > 1) {
    rows.push_back({"worst case", gain_cell(confirmed["worst_case_speedup"])});
    append(rows, case_rows(confirmed.value("cases", Json::array())));
  }
  if (measurement["below_floor"]) {
    rows.push_back(warning_row(
        "warning", "faster than this device can move the data: look before trusting it"));
  }
  return rows;
}

Rows floor_rows(const Json& measurement) {
  const auto measured = measurement.is_null() ? Measurement{} : measurement.get<Measurement>();
  if (measured.floor_ms <= 0) return {};
  return {{"floor", fmt::format("{}; the kernel reaches {:.0f}% of that speed",
                                time_text(measured.floor_ms), 100 * measured.share_of_ceiling())}};
}

Rows measurement_rows(const Json& measurement) {
  if (measurement.is_null()) return {};
  const auto measured = measurement.get<Measurement>();
  Rows rows = floor_rows(measurement);
  if (measured.resources.registers > 0) {
    rows.push_back({"resources", resources_text(measured.resources)});
  }
  if (!measured.digest.empty()) rows.push_back({"digest", std::string(trim(measured.digest))});
  return rows;
}

Rows evidence_rows(const Json& judged, std::size_t max_families) {
  Rows rows;
  if (!judged["errors"].empty()) {
    rows.push_back({"error/allowed", errors_text(judged["errors"], max_families)});
  }
  const auto checks = judged.value("checks", std::vector<Check>());
  if (!checks.empty()) rows.push_back({"checks", checks_text(checks)});
  return rows;
}

Rows caveat_rows(const Json& conditions) {
  Rows rows;
  if (conditions.value("baseline_is_truth", false)) {
    rows.push_back(warning_row("truth",
                               "the check is weaker: with no reference, outputs are compared with "
                               "the baseline's, which has rounding errors of its own"));
  }
  if (const double factor = conditions["tolerance_factor"]; factor != 1) {
    rows.push_back(warning_row(
        "tolerance",
        fmt::format("the problem's tolerance_factor allows {:g} times the usual error", factor)));
  }
  for (const Json& warning : conditions["warnings"])
    rows.push_back(warning_row("warning", warning));
  return rows;
}

Rows validation_rows(const Json& problem) {
  Rows rows{{"device", text_of(problem, "device")}};
  if (problem["reference_ms"] > 0 && problem["baseline"] != plain_reference_name) {
    rows.push_back({"reference", time_text(problem["reference_ms"])});
  }
  rows.push_back(
      {"to beat", text_of(problem, "baseline") + " at " + time_text(problem["baseline_ms"])});
  append(rows, other_baseline_rows(problem));
  append(rows, caveat_rows(problem));
  return rows;
}

Rows champion_rows(const Json& champion) {
  Rows rows{{"best", styled(Style::strong, text_of(champion, "id")) + ", crowned " +
                         ago(champion["crowned"])},
            {"origin", origin_text(champion)}};
  append(rows, figure_rows(champion));
  if (!champion["knobs"].empty()) rows.push_back({"knobs", knobs_text(champion)});
  if (champion["idea"].is_string()) {
    rows.push_back({"idea", first_sentence(text_of(champion, "idea"), 240)});
  }
  return rows;
}

}  // namespace kevo::cli
