// The commands that show one thing in full.
#include <fmt/format.h>

#include <algorithm>

#include "cli/browse/browse.hpp"
#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/advice.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

std::string with_final_newline(const std::string& text) {
  return text.ends_with('\n') ? text : text + '\n';
}

void add_if_set(Rows& rows, const std::string& label, const std::string& text) {
  if (!text.empty()) rows.push_back({label, text});
}

std::string reply_summary(const Json& reply) {
  if (reply.is_null()) return "";
  std::string text = fmt::format("{}, from {}", text_of(reply, "ending"), text_of(reply, "model"));
  if (reply["output_tokens"] > 0) {
    text += fmt::format("; {} in, {} out, {}", counted(reply["input_tokens"], "token"),
                        count_text(reply["output_tokens"]), usd_text(reply["usd"]));
  }
  return text;
}

Rows provenance_rows(const Json& kernel) {
  Rows rows{{"kernel", styled(Style::strong, text_of(kernel, "id"))},
            {"problem", text_of(kernel, "problem") + " on " + text_of(kernel, "device")},
            {"origin", fmt::format("{}, {}; island {}, generation {}", origin_text(kernel),
                                   ago(kernel["created"]), kernel["island"].get<int>(),
                                   kernel["generation"].get<int>())}};
  add_if_set(rows, "loaded from", text_of(kernel, "loaded_from"));
  for (const Json& parent : kernel["parents"]) rows.push_back({"parent", parent});
  if (kernel["idea"].is_string()) {
    rows.push_back({"idea", short_id(kernel["idea_id"]) + ": " + text_of(kernel, "idea")});
  }
  if (kernel["prompt_text"].is_string()) {
    rows.push_back({"prompt", text_of(kernel, "prompt") + "; --prompt prints it"});
  }
  if (kernel["reply"].is_object()) {
    rows.push_back({"reply", reply_summary(kernel["reply"]) + "; --reply prints it"});
  }
  add_if_set(rows, "knobs", knobs_text(kernel));
  return rows;
}

std::string kernel_report(const Json& kernel) {
  Rows rows = provenance_rows(kernel);
  rows.push_back({"verdict", standing_text(kernel)});
  add_if_set(rows, "same code as", text_of(kernel, "duplicate_of"));
  add_if_set(rows, "reason", text_of(kernel, "reason"));

  const Json& latest = kernel["confirmation"].is_null() ? kernel : kernel["confirmation"];
  if (kernel["confirmed"]) {
    append(rows, figure_rows(latest));
  } else if (kernel["time_ms"].is_number()) {
    rows.push_back({"time", time_text(kernel["time_ms"]) + ", not confirmed"});
  }
  append(rows, measurement_rows(latest["measurement"]));
  append(rows, evidence_rows(latest));
  append(rows, caveat_rows(kernel));
  for (const Json& other : kernel["elsewhere"]) {
    rows.push_back({"earlier", fmt::format("{} on {}, version {}",
                                           other["time_ms"].is_null() ? text_of(other, "verdict")
                                                                      : time_text(other["time_ms"]),
                                           text_of(other, "device"), short_id(other["version"]))});
  }
  return table(rows) + '\n' + with_final_newline(text_of(kernel, "source"));
}

std::string author_of(const Idea& idea) {
  if (idea.origin == Origin::seed) return "kevo itself";
  return idea.origin == Origin::user ? "the user" : idea.model;
}

std::string idea_report(const Json& view) {
  const auto idea = view.get<Idea>();
  Rows rows{{"idea", styled(Style::strong, idea.id)},
            {"problem", idea.problem},
            {"category", std::string(name_of(idea.category))},
            {"from", author_of(idea) + ", " + ago(idea.created)}};
  add_if_set(rows, "loaded from", text_of(view, "loaded_from"));
  add_if_set(rows, "prompt", idea.prompt);
  add_if_set(rows, "applied to", idea.parent_kernel);
  rows.push_back({"tries", fmt::format("{}, of which {} failed", idea.attempts, idea.failures)});
  if (idea.gain) rows.push_back({"gain", gain_cell(*idea.gain) + ", by " + idea.best_kernel});
  return table(rows) + '\n' + paragraph(idea.text);
}

struct Part {
  std::string name;
  std::string text;
};

/// The texts of a record that can be printed alone; empty where it has none.
std::vector<Part> parts_of(const Json& record) {
  const bool is_prompt = record["kind"] == "prompt";
  return {{"prompt", text_of(record, is_prompt ? "prompt" : "prompt_text")},
          {"reply", text_of(record.value("reply", Json::object()), "text")},
          {"source", text_of(record, "source")}};
}

/// The first as it stands, so that one alone can go into a file.
std::string parts_report(const std::vector<Part>& parts) {
  std::string text;
  for (const Part& part : parts) {
    if (!text.empty())
      text += '\n' + styled(Style::strong, "--- the " + part.name + " ---") + "\n\n";
    text += with_final_newline(part.text);
  }
  return text;
}

std::string record_report(const Json& record, const Invocation& invocation) {
  std::vector<Part> asked_for;
  for (const Part& part : parts_of(record)) {
    if (!invocation.has(part.name)) continue;
    if (part.text.empty()) {
      throw Error(fmt::format("the {} {} has no {}", text_of(record, "kind"),
                              short_id(record["id"]), part.name));
    }
    asked_for.push_back(part);
  }
  if (!asked_for.empty()) return parts_report(asked_for);
  if (record["kind"] == "kernel") return kernel_report(record);
  if (record["kind"] == "idea") return idea_report(record);
  std::vector<Part> parts = parts_of(record);
  std::erase_if(parts, [](const Part& part) { return part.text.empty(); });
  return parts_report(parts);
}

/// Without its empty rows, which on most islands are most. The columns go if they do not fit.
std::string grid_listing(const Json& island) {
  std::vector<Column> columns{{""}};
  for (const Json& label : island["column_labels"]) {
    columns.push_back({.heading = label, .numeric = true, .dispensable = 1});
  }
  std::map<std::size_t, std::vector<std::string>> filled;
  for (const Json& elite : island["elites"]) {
    const std::size_t column = elite["column"].get<std::size_t>() + 1;
    auto& row = filled.try_emplace(elite["row"], columns.size(), ".").first->second;
    row[0] = "  " + island["row_labels"].at(elite["row"].get<std::size_t>()).get<std::string>();
    if (row.at(column) == ".")
      row[column] = time_text(elite["time_ms"]);  // the fastest comes first
    columns[column].dispensable = 0;
  }
  Rows rows;
  for (const auto& [place, row] : filled) rows.push_back(row);
  return Listing(columns).lines(rows);
}

std::string island_report(const Json& island) {
  std::string text = paragraph(fmt::format(
      "{}: {} ({} without a gain, {})", styled(Style::strong, "Island " + island["index"].dump()),
      headline(text_of(island, "strategy"), 200), counted(island["steps_without_gain"], "step"),
      counted(island["reseedings"], "reseeding")));
  Rows elites;
  for (const Json& elite : island["elites"]) {
    elites.push_back({short_id(elite["id"]), time_text(elite["time_ms"]), text_of(elite, "cell")});
  }
  return elites.empty() ? text : text + grid_listing(island) + '\n' + table(elites, "  ");
}

}  // namespace

int best(const Invocation& invocation) {
  const Json champion = Client().call("best", {{"problem", problem_argument(invocation.words[0])}});
  Rows rows = champion_rows(champion);
  rows.push_back({"device", text_of(champion, "device")});
  append(rows, floor_rows(champion["measurement"]));
  append(rows, evidence_rows(champion, /*max_families=*/3));
  append(rows, caveat_rows(champion));
  rows.push_back({"ship", advice_text(champion)});
  return report(invocation, champion, table(rows));
}

int show(const Invocation& invocation) {
  const Json record = Client().call("show", {{"id", problem_argument(invocation.words[0])}});
  return report(invocation, record, invocation.json() ? "" : record_report(record, invocation));
}

int islands(const Invocation& invocation) {
  const Json views = Client().call("islands", {{"problem", problem_argument(invocation.words[0])}});
  std::string text;
  for (const Json& island : views) text += (text.empty() ? "" : "\n") + island_report(island);
  return report(invocation, views, text);
}

}  // namespace kevo::cli
