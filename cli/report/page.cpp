#include "cli/report/page.hpp"

#include <algorithm>
#include <tuple>

#include "cli/report/parts.hpp"
#include "util/text.hpp"

namespace kevo::page {
namespace {

auto rank(const ProblemReport& problem) {
  const double speedup = problem.champion ? problem.champion->confirmation.speedup.value : 0;
  return std::tuple(!improved(problem), problem.advice, -speedup);
}

Html section(const ProblemReport& problem, const Html& body) {
  return Html(R"(<section id="problem-{0}"><h2>{0} {1}</h2>{2}</section>)", problem.name,
              advice_badge(problem), body);
}

Html details(const ProblemReport& problem, std::size_t diff_bytes) {
  const Environment& where = problem.validation.environment;
  return Html(
      R"(<p class="quiet">{}</p>{}{}{}{}{}{}<p class="where">Measured on {}{}{}, with {}.</p>)",
      shortened(trim(problem.description), 400), champion_part(problem), charts(problem),
      lineage_part(problem, diff_bytes), ideas_part(problem.ideas), islands_part(problem),
      rejections_part(problem), where.device, where.driver.empty() ? "" : ", driver ", where.driver,
      where.compiler);
}

Html stand_in(const ProblemReport& problem) {
  return section(problem,
                 Html("<p>This page is full. See <code>kevo report {0} -o {0}.html</code>.</p>",
                      problem.name));
}

/// Every problem gets its details before any gets its diffs.
Html sections(const std::vector<ProblemReport>& problems, std::size_t bytes) {
  for (const ProblemReport& problem : problems) bytes -= std::min(bytes, stand_in(problem).size());
  std::size_t detailed = 0;
  for (; detailed < problems.size(); ++detailed) {
    const std::size_t size = details(problems[detailed], 0).size();
    if (size > bytes) break;
    bytes -= size;
  }
  Html all;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    all += i < detailed ? section(problems[i], details(problems[i], bytes / detailed))
                        : stand_in(problems[i]);
  }
  return all;
}

Html head(const Report& report) {
  return Html(R"(<head><meta charset="utf-8">)"
              R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
              R"(style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">)"
              R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
              "<title>kevo: {}</title>{}</head>",
              conclusion(report), Html::style_sheet());
}

}  // namespace

std::string render(Report report) {
  std::ranges::stable_sort(report.problems, {}, rank);
  const Html top("<!DOCTYPE html>\n<html lang=\"en\">{}\n<body>{}<main>", head(report),
                 overview(report));
  const Html bottom("{}{}</main></body></html>\n", cost_part(report), interruptions_part(report));
  const std::size_t left = max_bytes - std::min(max_bytes, top.size() + bottom.size());
  return top.markup() + sections(report.problems, left).markup() + bottom.markup();
}

}  // namespace kevo::page
