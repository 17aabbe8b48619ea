// The table at the top of `status`.
#include <fmt/format.h>

#include "cli/display/advice.hpp"
#include "cli/display/overview.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

using Words = std::vector<std::string>;

std::string floor_cell(const Json& best) {
  const double share =
      best["measurement"].is_null() ? 0 : best["measurement"].get<Measurement>().share_of_ceiling();
  return share > 0 ? fmt::format("{:.0f}%", 100 * share) : "-";
}

std::string day_cell(const Json& gain) {
  if (gain.is_null()) return styled(Style::good, "new");
  if (gain == 1) return "-";
  if (gain >= 2) return gain_cell(gain);
  return styled(Style::good, fmt::format("{:+.1f}%", 100 * (gain.get<double>() - 1)));
}

Words champion_cells(const Json& problem) {
  const std::string name = styled(Style::strong, text_of(problem, "problem"));
  const Json& best = problem["best"];
  if (best.is_null()) return {name, "-", "-", "none confirmed yet", "-", "-", "-"};
  const std::string interval =
      figure_text(best["speedup_low"]) + '-' + figure_text(best["speedup_high"]);
  return {name,
          short_id(best["id"]),
          time_text(best["time_ms"]),
          gain_cell(best["speedup"]) + ' ' + styled(Style::faint, interval),
          floor_cell(best),
          day_cell(problem["gain_24h"]),
          advice_on(best).word()};
}

}  // namespace

std::string champions_listing(const Json& problems) {
  std::vector<Column> columns{{"PROBLEM"},
                              {.heading = "CHAMPION", .dispensable = 4},
                              {.heading = "TIME", .numeric = true, .dispensable = 3},
                              {"SPEED-UP, INTERVAL"},
                              {.heading = "FLOOR", .numeric = true, .dispensable = 1},
                              {.heading = "24H", .numeric = true, .dispensable = 2},
                              {"SHIP"}};
  const bool has_trends = !problems.empty() && problems[0].contains("trend");
  if (has_trends) columns.push_back({.heading = "TREND", .dispensable = 1});

  std::map<std::string, Rows> groups;
  for (const Json& problem : problems) {
    Words cells = champion_cells(problem);
    if (has_trends) cells.push_back(styled(Style::accent, sparkline(problem["trend"])));
    const Json& measured = problem["best"].is_null() ? problem : problem["best"];
    groups[fmt::format("On {}, against {}", text_of(problem, "device"),
                       text_of(measured, "baseline"))]
        .push_back(cells);
  }
  Listing listing(columns);
  for (const auto& [title, rows] : groups) listing.make_room(rows);
  std::string text;
  for (const auto& [title, rows] : groups) text += paragraph(title) + listing.lines(rows);
  return text;
}

}  // namespace kevo::cli
