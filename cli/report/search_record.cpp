// What else the search tried: ideas, the islands' grids, and the kernels that the judge rejected.
#include <algorithm>
#include <cmath>
#include <set>

#include "cli/report/parts.hpp"

namespace kevo::page {
namespace {

using api::Grid;
using api::GridCell;
using api::IdeaGroup;
using api::Rejections;

Html folded(std::string_view title, const std::string& gist, const Html& body) {
  return Html(
      R"(<details class="part"><summary>{} <span class="quiet">{}</span></summary>{}</details>)",
      title, gist, body);
}

Html idea_items(const IdeaGroup& group, std::string_view tone, std::string_view outcome) {
  Html items;
  for (const Idea& idea : group.examples) {
    items += Html(R"(<li><b class="{}">{}</b> <small>{} · {} of {} right · {} · <code>{}</code>)"
                  "</small>{}</li>",
                  tone, idea.gain ? change(*idea.gain) : "rejected", name_of(idea.category),
                  idea.attempts - idea.failures, idea.attempts,
                  idea.origin == Origin::user ? "yours" : idea.model, short_id(idea.id),
                  idea_text(idea.text));
  }
  const std::int64_t more = group.count - std::ssize(group.examples);
  if (more > 0)
    items += Html(R"(<li class="quiet">And {} more that {}.</li>)", count_text(more), outcome);
  return items;
}

Html idea_column(std::string_view title, const Html& items) {
  return Html(R"(<div><h4>{}</h4><ul class="ideas">{}</ul></div>)", title,
              items.empty() ? Html(R"(<li class="quiet">None.</li>)") : items);
}

/// Deepest for the fastest kernel, and fading out at about twice its time.
Html grid_cell(const Grid& grid, int row, int column, double best_ms) {
  const auto cell = std::ranges::find_if(
      grid.cells, [&](const GridCell& held) { return held.row == row && held.column == column; });
  if (cell == grid.cells.end()) return Html("<td></td>");
  return Html(R"(<td class="held" style="--heat:{:.2f}" title="{}">{}</td>)",
              std::pow(best_ms / cell->time_ms, 4), short_id(cell->kernel),
              duration(cell->time_ms));
}

/// The rows and columns in which some island has a kernel.
struct Occupied {
  std::set<int> rows;
  std::set<int> columns;
  double best_ms = HUGE_VAL;
  std::int64_t cells = 0;
};

Occupied occupied_in(const std::vector<Grid>& grids) {
  Occupied occupied;
  for (const Grid& grid : grids) {
    for (const GridCell& cell : grid.cells) {
      occupied.rows.insert(cell.row);
      occupied.columns.insert(cell.column);
      occupied.best_ms = std::min(occupied.best_ms, cell.time_ms);
      ++occupied.cells;
    }
  }
  return occupied;
}

Html grid_table(const Grid& grid, const Occupied& occupied) {
  Html head;
  for (const int column : occupied.columns)
    head += Html("<th>{}</th>", grid.column_labels.at(column));
  Html rows("<tr><th></th>{}</tr>", head);
  for (const int row : occupied.rows) {
    Html cells;
    for (const int column : occupied.columns)
      cells += grid_cell(grid, row, column, occupied.best_ms);
    rows += Html("<tr><th>{}</th>{}</tr>", grid.row_labels.at(row), cells);
  }
  return Html(R"(<div><h4>Island {}: {} <small>{}</small></h4>)"
              R"(<div class="scroll"><table class="grid">{}</table></div></div>)",
              grid.island, grid.strategy,
              grid.reseedings > 0 ? counted(grid.reseedings, "reseeding") : "", rows);
}

Html rejection_item(const Rejections& rejected, std::int64_t total) {
  Html causes;
  for (const api::Cause& cause : rejected.causes) {
    causes += Html("<tr><td>{}</td><td>{} <small>as in <code>{}</code></small></td></tr>",
                   count_text(cause.count), cause.text, short_id(cause.example));
  }
  std::string note = count_text(rejected.count);
  if (rejected.knob_variants > 0)
    note += fmt::format(", {} of them from tuning knobs", count_text(rejected.knob_variants));
  if (rejected.read < rejected.count)
    note += fmt::format("; causes among the newest {}", rejected.read);
  return Html(R"(<h4>{} {} <small>{}</small></h4><table class="causes">{}</table>)",
              meter(static_cast<double>(rejected.count) / static_cast<double>(total)),
              name_of(rejected.verdict), note, causes);
}

}  // namespace

Html ideas_part(const api::IdeaOutcomes& ideas) {
  const std::int64_t failed = ideas.slower.count + ideas.rejected.count;
  if (ideas.helped.count + failed + ideas.no_effect == 0) return {};
  Html failures = idea_items(ideas.rejected, "bad", "were rejected");
  failures += idea_items(ideas.slower, "bad", "were slower");
  return folded(
      "Ideas",
      fmt::format("{} helped, {} failed, {} changed nothing", count_text(ideas.helped.count),
                  count_text(failed), count_text(ideas.no_effect)),
      Html(R"(<p class="quiet">Each idea’s best kernel against the kernel that it was )"
           R"(applied to, by screening times.</p><div class="pair">{}{}</div>)",
           idea_column("Helped", idea_items(ideas.helped, "good", "helped")),
           idea_column("Failed", failures)));
}

Html islands_part(const ProblemReport& problem) {
  const Occupied occupied = occupied_in(problem.grids);
  if (occupied.cells == 0) return {};
  Html tables;
  for (const Grid& grid : problem.grids) tables += grid_table(grid, occupied);
  return folded(
      "Islands",
      fmt::format("{} held on {}", counted(occupied.cells, "cell"),
                  counted(std::ssize(problem.grids), "island")),
      Html(R"(<p class="quiet">The fastest kernel of each kind, by what its compiled code )"
           R"(uses. Kinds that no island has are left out.</p><div class="pair">{}</div>)",
           tables));
}

Html rejections_part(const ProblemReport& problem) {
  std::int64_t total = 0;
  for (const Rejections& rejected : problem.rejections) total += rejected.count;
  if (total == 0) return {};
  Html items;
  for (const Rejections& rejected : problem.rejections) items += rejection_item(rejected, total);
  return folded("Rejections",
                fmt::format("{} of {}", count_text(total), counted(problem.kernels, "kernel")),
                items);
}

}  // namespace kevo::page
