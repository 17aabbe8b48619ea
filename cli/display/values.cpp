#include "cli/display/values.hpp"

#include <fmt/format.h>

#include "util/json_codec.hpp"

namespace kevo::cli {

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string ago(Timestamp when) {
  return age_text(static_cast<double>(wall_time() - when) / 1000);
}

std::string gain_cell(std::optional<double> gain) {
  constexpr double noise = 0.005;  // a smaller change gets no colour
  if (!gain) return "-";
  const Style style = *gain > 1 ? Style::good : Style::bad;
  return styled(std::abs(*gain - 1) < noise ? Style::plain : style, figure_text(*gain) + 'x');
}

std::string standing_text(const api::KernelRow& kernel) {
  if (!kernel.verdict) return styled(Style::faint, "not judged");
  if (kernel.verdict != Verdict::ok) return styled(Style::bad, name_of(*kernel.verdict));
  if (kernel.champion) return styled(Style::good, "ok, champion");
  if (kernel.confirmed) return "ok, confirmed";
  return kernel.duplicate_of ? styled(Style::faint, "ok, duplicate") : "ok";
}

std::string knob_changes(const KnobValues& before, const KnobValues& after) {
  api::Lines changes;
  for (const auto& [name, value] : after) {
    if (!before.contains(name) || before.at(name) == value) continue;
    changes.push_back(fmt::format("{} {} -> {}", name, before.at(name), value));
  }
  return joined(changes);
}

std::string origin_text(const api::KernelRow& kernel) {
  std::string origin(name_of(kernel.origin));
  if (!kernel.model) return origin;
  return (kernel.origin == Origin::model ? "written by " : origin + ", from a source by ") +
         *kernel.model;
}

std::string idea_summary(const api::KernelRow& kernel) {
  return first_sentence(kernel.idea.value_or(""), 240);
}

std::string advice_word(api::Advice advice) {
  if (advice == api::Advice::ship) return styled(Style::good, "yes");
  return advice == api::Advice::look_first ? styled(Style::doubtful, "look")
                                           : styled(Style::bad, "no");
}

std::string spending_text(double spent_usd, std::optional<double> budget_usd) {
  return usd_text(spent_usd) + (budget_usd ? " of " + usd_text(*budget_usd) : "");
}

std::string event_text(const api::Event& event) {
  static const std::map<std::string, Style> styles{{"champion", Style::good},
                                                   {"fastest", Style::strong},
                                                   {"judged", Style::faint},
                                                   {"trouble", Style::doubtful}};
  return styled(styles.contains(event.kind) ? styles.at(event.kind) : Style::plain,
                event.problem + (event.problem.empty() ? "" : ": ") + event.text);
}

}  // namespace kevo::cli
