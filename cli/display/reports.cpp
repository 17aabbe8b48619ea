#include "cli/display/reports.hpp"

#include <fmt/format.h>

#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/json_codec.hpp"
#include "evo/vocabulary/text.hpp"

namespace kevo::cli {
namespace {

std::string joined(const std::vector<std::string>& parts) {
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string kernels_text(const Json& problem) {
  std::vector<std::string> parts;
  for (const char* verdict : names_of(Verdict{})) {
    const std::int64_t count = problem["verdicts"].value(verdict, std::int64_t{0});
    if (count > 0) parts.push_back(fmt::format("{} {}", count, verdict));
  }
  const std::int64_t queued = problem["queued_kernels"];
  if (queued > 0) parts.push_back(fmt::format("{} queued", queued));
  return joined(parts);
}

std::string funnel_text(const Json& funnel) {
  const std::int64_t replies = funnel["code_replies"];
  const auto share = [&](const std::string& member) {
    const std::int64_t count = funnel[member];
    return fmt::format("{} ({}%)", count, 100 * count / replies);
  };
  std::string text = fmt::format("{}, {} code {}, {}", counted(funnel["ideas"], "idea"), replies,
                                 replies == 1 ? "reply" : "replies",
                                 counted(funnel["champions"], "confirmed champion"));
  if (replies == 0) return text;
  for (const std::string stage : {"compiled", "verified"}) {
    text += fmt::format("\n{}: {} at the first try, {} after at most one repair", stage,
                        share(stage + "_first_try"), share(stage + "_within_one_repair"));
  }
  return text;
}

}  // namespace

void print_json(const Json& json) {
  // ASCII keeps every control character escaped, so `print` has nothing to remove.
  print(json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n');
}

std::string text_of(const Json& object, const char* member) {
  const auto found = object.find(member);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

void append(Rows& rows, const Rows& more) {
  rows.insert(rows.end(), more.begin(), more.end());
}

std::string knobs_text(const Json& kernel) {
  return describe(kernel["knobs"].get<KnobValues>());
}

std::string origin_text(const Json& kernel) {
  std::string origin = kernel["origin"];
  const std::string model = text_of(kernel, "model");
  if (model.empty()) return origin;
  return origin == "model" ? "written by " + model : origin + ", from a source by " + model;
}

Rows figure_rows(const Json& confirmed) {
  const double speedup = confirmed["speedup"];
  const double worst = confirmed["worst_case_speedup"];
  const Json& measurement = confirmed["measurement"];
  Rows rows{
      {"time",
       fmt::format("{} ({} to {})", time_text(confirmed["time_ms"]),
                   time_text(confirmed["time_low_ms"]), time_text(confirmed["time_high_ms"]))},
      {"speed-up",
       fmt::format("{:.2f}x ({:.2f} to {:.2f}) against {} at {}{}", speedup,
                   confirmed["speedup_low"].get<double>(), confirmed["speedup_high"].get<double>(),
                   text_of(confirmed, "baseline"), time_text(confirmed["baseline_ms"]),
                   speedup < 1 ? ": slower than the baseline" : "")}};
  if (measurement.is_null()) return rows;
  if (measurement["case_times_ms"].size() > 1) {
    rows.push_back({"worst case", fmt::format("{:.2f}x", worst)});
  }
  if (measurement["below_floor"]) {
    rows.push_back(
        {"warning", "faster than this device can move the data: look before trusting it"});
  }
  return rows;
}

Rows measurement_rows(const Json& measurement) {
  if (measurement.is_null()) return {};
  const auto measured = measurement.get<Measurement>();
  const Resources& used = measured.resources;
  Rows rows;
  if (measured.floor_ms > 0) {
    rows.push_back(
        {"floor", fmt::format("{}; the kernel reaches {:.0f}% of that speed",
                              time_text(measured.floor_ms), 100 * measured.share_of_ceiling())});
  }
  if (used.registers > 0) {
    rows.push_back(
        {"resources",
         fmt::format("{} registers, {} B spilled, {} B shared, {} of {}, occupancy {:.0f}%",
                     used.registers, used.spill_bytes, used.shared_bytes,
                     counted(used.blocks, "block"), counted(used.block_threads, "thread"),
                     100 * used.occupancy)});
  }
  if (!measured.digest.empty()) rows.push_back({"digest", std::string(trim(measured.digest))});
  return rows;
}

Rows evidence_rows(const Json& judged) {
  Rows rows;
  std::vector<std::string> errors;
  for (const auto& [family, error] : judged["errors"].items()) {
    errors.push_back(error.is_number() ? fmt::format("{} {:.2g}", family, error.get<double>())
                                       : family + " not finite");
  }
  if (!errors.empty()) rows.push_back({"error/allowed", joined(errors)});
  std::string checks;
  for (const Check& check : judged.value("checks", std::vector<Check>())) {
    checks += fmt::format("{} {}{}{}\n", check.name,
                          replace_all(std::string(name_of(check.outcome)), "_", " "),
                          check.detail.empty() ? "" : ": ", headline(check.detail, 200));
  }
  if (!checks.empty()) rows.push_back({"checks", checks});
  return rows;
}

Rows caveat_rows(const Json& conditions) {
  Rows rows;
  if (const double factor = conditions["tolerance_factor"]; factor != 1) {
    rows.push_back({"tolerance", fmt::format("the problem's tolerance_factor allows {:g} times the "
                                             "usual error",
                                             factor)});
  }
  for (const Json& warning : conditions["warnings"]) rows.push_back({"warning", warning});
  return rows;
}

Rows champion_rows(const Json& champion) {
  Rows rows{{"best", fmt::format("{} ({})", text_of(champion, "id"), origin_text(champion))}};
  append(rows, figure_rows(champion));
  if (!champion["knobs"].empty()) rows.push_back({"knobs", knobs_text(champion)});
  if (champion["idea"].is_string()) {
    rows.push_back({"idea", headline(text_of(champion, "idea"), 200)});
  }
  return rows;
}

std::string problem_report(const Json& problem) {
  Rows rows = problem["best"].is_null() ? Rows{{"best", std::string("none confirmed yet")}}
                                        : champion_rows(problem["best"]);
  if (problem["baseline"] != plain_reference_name) {
    rows.push_back(
        {"reference", "the plain reference takes " + time_text(problem["reference_ms"])});
  }
  rows.push_back({"kernels", kernels_text(problem)});
  if (problem["funnel"]["ideas"] > 0) rows.push_back({"funnel", funnel_text(problem["funnel"])});
  if (const std::int64_t parked = problem["parked_prompts"]; parked > 0) {
    rows.push_back({"exchange", counted(parked, "prompt") + " to answer; see `kevo ask`"});
  }
  append(rows, caveat_rows(problem));
  for (const Json& trouble : problem["trouble"]) rows.push_back({"trouble", trouble});
  return fmt::format("{} on {}, {}\n{}", text_of(problem, "problem"), text_of(problem, "device"),
                     text_of(problem, "state"), table(rows, "  "));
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
    if (!model["available"]) text += ", unavailable";
    if (!text_of(model, "trouble").empty()) text += ": " + text_of(model, "trouble");
    rows.push_back({"model", text});
  }
  return rows;
}

}  // namespace kevo::cli
