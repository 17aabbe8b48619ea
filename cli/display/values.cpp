#include "cli/display/values.hpp"

#include <fmt/format.h>

#include <ctime>

#include "util/json_codec.hpp"

namespace kevo::cli {

std::string ago(Timestamp when) {
  return age_text(static_cast<double>(wall_time() - when) / 1000);
}

std::string date_text(Timestamp when, const char* format) {
  const std::tm local = local_time(when);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

std::string gain_cell(std::optional<double> gain) {
  constexpr double noise = 0.005;  // a smaller change gets no colour
  if (!gain) return "-";
  const Style style = *gain > 1 ? Style::good : Style::bad;
  return styled(std::abs(*gain - 1) < noise ? Style::plain : style, figure_text(*gain) + 'x');
}

std::string interval_text(const Interval& gain) {
  return fmt::format("{} ({} to {})", gain_cell(gain.value), figure_text(gain.low),
                     figure_text(gain.high));
}

std::string workload_text(const Case& workload) {
  std::string text;
  for (const auto& [name, size] : workload.dims) text += fmt::format("{}={} ", name, size);
  for (const auto& [name, value] : workload.scalars)
    text += fmt::format("{}={:.12g} ", name, value);
  return fmt::format("{}{} cache, weight {:g}", text, name_of(workload.cache), workload.weight);
}

std::string standing_text(const api::KernelRow& kernel) {
  if (!kernel.verdict) return styled(Style::faint, "not judged");
  if (kernel.withdrawn) return styled(Style::bad, "withdrawn");
  if (kernel.verdict != Verdict::ok) return styled(Style::bad, name_of(*kernel.verdict));
  if (kernel.outdated)
    return styled(Style::doubtful, kernel.champion ? "ok, champion, outdated" : "ok, outdated");
  if (kernel.champion) return styled(Style::good, kernel.pinned ? "ok, pinned" : "ok, champion");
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
  return advice == api::Advice::look_first ? styled(Style::doubtful, "review")
                                           : styled(Style::bad, "no");
}

std::string contents_text(const api::Contents& contents) {
  return fmt::format("{}, {} and {}", counted(contents.kernels, "kernel"),
                     counted(contents.ideas, "idea"),
                     counted(contents.replies, "reply", "replies"));
}

std::string spending_text(double spent_usd, std::optional<double> budget_usd) {
  return usd_text(spent_usd) + (budget_usd ? " of " + usd_text(*budget_usd) : "");
}

std::string event_text(const Event& event) {
  static const std::map<EventKind, Style> styles{{EventKind::champion, Style::good},
                                                 {EventKind::withdrawn, Style::bad},
                                                 {EventKind::fastest, Style::strong},
                                                 {EventKind::judged, Style::faint},
                                                 {EventKind::trouble, Style::doubtful}};
  return styled(styles.contains(event.kind) ? styles.at(event.kind) : Style::plain,
                event.problem + (event.problem.empty() ? "" : ": ") + event.text);
}

}  // namespace kevo::cli
