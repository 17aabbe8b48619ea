// What there is to ship. Only confirmed figures count.
#include <algorithm>

#include "cli/report/parts.hpp"

namespace kevo::page {
namespace {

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

}  // namespace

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

std::string export_command(const Report& report, Advice advice) {
  const std::vector<std::string> names = names_improved(report, advice);
  if (names.empty()) return "";
  // A problem's name has only letters, digits, `_` and `-`, so a shell needs no quotes for it.
  return fmt::format("kevo export {} -o kernels{}", fmt::join(names, " "),
                     names.size() == 1 ? '/' + names[0] : "");
}

}  // namespace kevo::page
