#include "cli/display/advice.hpp"

#include <fmt/format.h>

#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

std::vector<std::string> doubts_about(const Json& champion) {
  std::vector<std::string> doubts;
  const Json& measurement = champion["measurement"];
  if (measurement.is_object() && measurement["below_floor"]) {
    doubts.emplace_back("it is faster than the device can move the data");
  }
  if (champion["worst_case_speedup"] < 1) {
    doubts.push_back(
        fmt::format("its worst case is {}x", figure_text(champion["worst_case_speedup"])));
  }
  if (champion["baseline"] == plain_reference_name) {
    doubts.emplace_back("it has beaten only the plain reference");
  }
  if (champion["baseline_is_truth"])
    doubts.emplace_back("it was checked only against the baseline");
  if (const double factor = champion["tolerance_factor"]; factor > 1) {
    doubts.push_back(fmt::format("it was allowed {:g} times the usual error", factor));
  }
  std::vector<std::string> skipped;
  for (const Json& check : champion["checks"]) {
    if (check["outcome"] != "passed") skipped.push_back(check["name"]);
  }
  if (!skipped.empty()) {
    doubts.push_back(fmt::format("{} did not run", fmt::join(skipped, ", ")));
  }
  if (!champion["warnings"].empty()) {
    doubts.push_back("the problem has " + counted(std::ssize(champion["warnings"]), "warning"));
  }
  return doubts;
}

}  // namespace

std::string Advice::word() const {
  if (answer == Answer::yes) return styled(Style::good, "yes");
  return answer == Answer::look ? styled(Style::doubtful, "look") : styled(Style::bad, "no");
}

Advice advice_on(const Json& champion) {
  const std::string baseline = champion["baseline"];
  if (champion["origin"] == "reference" && baseline == plain_reference_name) {
    return {.why = "nothing has beaten the reference yet"};
  }
  if (champion["speedup_high"] < 1) return {.why = "it is slower than " + baseline};
  if (champion["speedup_low"] <= 1) return {.why = "it is not surely faster than " + baseline};
  const std::vector<std::string> doubts = doubts_about(champion);
  return {.answer = doubts.empty() ? Advice::Answer::yes : Advice::Answer::look,
          .why = fmt::format("{}", fmt::join(doubts, "; "))};
}

std::string advice_text(const Json& champion) {
  const Advice advice = advice_on(champion);
  if (advice.answer != Advice::Answer::yes) return advice.word() + ": " + advice.why;
  return fmt::format("{}: `kevo export {} -o DIR`", advice.word(), text_of(champion, "problem"));
}

}  // namespace kevo::cli
