// The commands that read the archive.
#include <fmt/format.h>

#include <algorithm>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/json_codec.hpp"

namespace kevo::cli {
namespace {

constexpr double default_limit = 50;
constexpr std::size_t text_column_bytes = 70;

Json about_problem(const Invocation& invocation) {
  return {{"problem", problem_argument(invocation.words[0])}};
}

/// Joins kevod's pages, up to --limit.
Json all_items(const std::string& command, Json request, const Invocation& invocation) {
  const double limit = invocation.number("limit").value_or(default_limit);
  const std::size_t wanted =
      limit == 0 ? any_number : static_cast<std::size_t>(std::min(limit, 1e15));
  Client client;
  Json items = Json::array();
  do {
    request["limit"] = wanted - items.size();
    const Json page = client.call(command, request);
    items.insert(items.end(), page["items"].begin(), page["items"].end());
    request["after"] = page["next"];
  } while (!text_of(request, "after").empty() && items.size() < wanted);
  return items;
}

std::string standing_text(const Json& kernel) {
  if (kernel["verdict"].is_null()) return "not judged";
  if (kernel["champion"]) return "ok, champion";
  if (kernel["confirmed"]) return "ok, confirmed";
  return text_of(kernel, "verdict") + (kernel["duplicate_of"].is_null() ? "" : ", duplicate");
}

std::string kernel_report(const Json& kernel) {
  Rows rows{{"kernel", text_of(kernel, "id")},
            {"problem", text_of(kernel, "problem") + " on " + text_of(kernel, "device")},
            {"origin", fmt::format("{}; island {}, generation {}", origin_text(kernel),
                                   kernel["island"].get<int>(), kernel["generation"].get<int>())}};
  for (const Json& parent : kernel["parents"]) rows.push_back({"parent", parent});
  const auto add_if_set = [&](const std::string& label, const std::string& text) {
    if (!text.empty()) rows.push_back({label, text});
  };
  add_if_set("idea", text_of(kernel, "idea"));
  add_if_set("prompt", text_of(kernel, "prompt"));
  add_if_set("knobs", knobs_text(kernel));
  add_if_set("verdict", standing_text(kernel));
  add_if_set("same code as", text_of(kernel, "duplicate_of"));
  add_if_set("reason", text_of(kernel, "reason"));

  const Json& latest = kernel["confirmation"].is_null() ? kernel : kernel["confirmation"];
  if (kernel["confirmed"]) {
    append(rows, figure_rows(latest));
  } else if (kernel["time_ms"].is_number()) {
    rows.push_back({"time", time_text(kernel["time_ms"]) + ", not confirmed"});
  }
  append(rows, measurement_rows(latest["measurement"]));
  append(rows, evidence_rows(latest));
  append(rows, caveat_rows(kernel));
  return table(rows) + '\n' + text_of(kernel, "source");
}

std::string gain_text(const Idea& idea) {
  return idea.gain ? fmt::format("{:.2f}x", *idea.gain) : "-";
}

std::string idea_report(const Idea& idea) {
  Rows rows{{"idea", idea.id},
            {"problem", idea.problem},
            {"category", std::string(name_of(idea.category))},
            {"from", idea.origin == Origin::user ? "the user" : idea.model},
            {"tries", fmt::format("{}, of which {} failed", idea.attempts, idea.failures)}};
  if (!idea.parent_kernel.empty()) rows.push_back({"applied to", idea.parent_kernel});
  if (idea.gain) rows.push_back({"gain", gain_text(idea) + ", by " + idea.best_kernel});
  return table(rows) + '\n' + idea.text;
}

std::string prompt_report(const Json& prompt) {
  std::string text = text_of(prompt, "prompt");
  if (prompt["reply"].is_object()) {
    text += fmt::format("\n\n--- the reply of {} ---\n\n{}", text_of(prompt, "model"),
                        text_of(prompt["reply"], "text"));
  }
  return text;
}

std::string island_report(const Json& island) {
  std::string text = fmt::format(
      "Island {}: {}\n  {} without a gain, {}\n", island["index"].get<int>(),
      headline(text_of(island, "strategy"), 200), counted(island["steps_without_gain"], "step"),
      counted(island["reseedings"], "reseeding"));
  Rows grid{{""}};
  for (const Json& label : island["column_labels"]) grid[0].push_back(label);
  for (const Json& label : island["row_labels"]) {
    grid.emplace_back(grid[0].size(), ".");
    grid.back()[0] = label;
  }
  Rows elites;
  for (const Json& elite : island["elites"]) {
    std::string& place =
        grid.at(elite["row"].get<std::size_t>() + 1).at(elite["column"].get<std::size_t>() + 1);
    if (place == ".") place = time_text(elite["time_ms"]);  // the fastest comes first
    elites.push_back({short_id(elite["id"]), time_text(elite["time_ms"]), text_of(elite, "cell")});
  }
  return text + '\n' + table(grid, "  ") + '\n' + table(elites, "  ");
}

}  // namespace

int best(const Invocation& invocation) {
  const Json champion = Client().call("best", about_problem(invocation));
  Rows rows = champion_rows(champion);
  rows.push_back({"device", text_of(champion, "device")});
  append(rows, evidence_rows(champion));
  append(rows, caveat_rows(champion));
  invocation.json() ? print_json(champion) : print(table(rows));
  return exit_done;
}

int list(const Invocation& invocation) {
  Json request = about_problem(invocation);
  request["fastest"] = invocation.has("fastest");
  const Json kernels = all_items("list", request, invocation);
  Rows rows{{"ID", "VERDICT", "TIME", "ORIGIN", "IDEA OR KNOBS"}};
  for (const Json& kernel : kernels) {
    const bool by_knobs = kernel["origin"] == "tuner" || kernel["idea"].is_null();
    rows.push_back(
        {short_id(kernel["id"]), standing_text(kernel),
         kernel["time_ms"].is_number() ? time_text(kernel["time_ms"]) : "-",
         text_of(kernel, "origin"),
         headline(by_knobs ? knobs_text(kernel) : text_of(kernel, "idea"), text_column_bytes)});
  }
  invocation.json() ? print_json(kernels) : print(table(rows));
  return exit_done;
}

int show(const Invocation& invocation) {
  const Json record = Client().call("show", {{"id", invocation.words[0]}});
  std::string text = record["kind"] == "kernel" ? kernel_report(record)
                     : record["kind"] == "idea" ? idea_report(record.get<Idea>())
                                                : prompt_report(record);
  if (!text.ends_with('\n')) text += '\n';
  invocation.json() ? print_json(record) : print(text);
  return exit_done;
}

int ideas(const Invocation& invocation) {
  const Json ranked = all_items("ideas", about_problem(invocation), invocation);
  Rows rows{{"ID", "GAIN", "TRIES", "FAILED", "CATEGORY", "IDEA"}};
  for (const Idea& idea : ranked.get<std::vector<Idea>>()) {
    rows.push_back({short_id(idea.id), gain_text(idea), std::to_string(idea.attempts),
                    std::to_string(idea.failures), std::string(name_of(idea.category)),
                    headline(idea.text, text_column_bytes)});
  }
  invocation.json() ? print_json(ranked) : print(ranked.empty() ? "No ideas yet.\n" : table(rows));
  return exit_done;
}

int islands(const Invocation& invocation) {
  const Json views = Client().call("islands", about_problem(invocation));
  std::string text;
  for (const Json& island : views) text += (text.empty() ? "" : "\n") + island_report(island);
  invocation.json() ? print_json(views) : print(text);
  return exit_done;
}

}  // namespace kevo::cli
