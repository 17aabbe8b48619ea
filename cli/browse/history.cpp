// The commands that tell how one kernel came from another.
#include <fmt/format.h>

#include "cli/browse/browse.hpp"
#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/diff.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

constexpr std::size_t idea_bytes = 240;

Json kernel_named(Client& client, const Json& id) {
  Json record = client.call("show", {{"id", id}});
  if (record["kind"] != "kernel") {
    throw Error(fmt::format("{0} is not a kernel. `kevo show {0}` tells what it is",
                            text_of(record, "id")));
  }
  return record;
}

/// Null unless both have times that can be compared.
Json gain_between(const Json& from, const Json& to) {
  if (from["problem"] != to["problem"] || from["time_ms"].is_null() || to["time_ms"].is_null()) {
    return nullptr;
  }
  return from["time_ms"].get<double>() / to["time_ms"].get<double>();
}

std::string patch_between(const Json& from, const Json& to) {
  const std::string hunks = unified_diff(text_of(from, "source"), text_of(to, "source"));
  const auto file = [](const Json& kernel) {
    return short_id(kernel["id"]) + (kernel["target"] == "cuda" ? ".cu" : ".cpp");
  };
  return hunks.empty() ? "" : fmt::format("--- {}\n+++ {}\n{}", file(from), file(to), hunks);
}

std::string coloured(std::string_view patch) {
  std::string text;
  for (const std::string_view line : split(patch.substr(0, patch.size() - 1), '\n')) {
    const Style style = line.starts_with('+')   ? Style::good
                        : line.starts_with('-') ? Style::bad
                        : line.starts_with('@') ? Style::accent
                                                : Style::plain;
    text += styled(style, line) + '\n';
  }
  return text;
}

std::string comparison_report(const Json& from, const Json& to, const std::string& patch) {
  const auto side = [](const Json& kernel) {
    return fmt::format("{}, {}{}", short_id(kernel["id"]), standing_text(kernel),
                       kernel["time_ms"].is_null() ? "" : ", " + time_text(kernel["time_ms"]));
  };
  Rows rows{{"from", side(from)}, {"to", side(to)}};
  if (from["problem"] != to["problem"]) {
    rows.push_back({"problems", text_of(from, "problem") + " and " + text_of(to, "problem")});
  }
  if (const Json gain = gain_between(from, to); !gain.is_null())
    rows.push_back({"gain", gain_cell(gain)});
  if (to["idea"].is_string() && to["idea_id"] != from["idea_id"]) {
    rows.push_back({"idea", first_sentence(text_of(to, "idea"), idea_bytes)});
  }
  if (const std::string changes = knob_changes(from, to); !changes.empty()) {
    rows.push_back({"knobs", changes});
  }
  if (patch.empty()) {
    const bool tuned =
        to["origin"] == "tuner" && from["origin"] != "tuner" && !from["parents"].empty();
    const std::string hint = "; `kevo diff " + short_id(from["id"]) + "` shows its last change";
    rows.push_back({"source", "the same" + (tuned ? hint : "")});
  }
  return table(rows) + (patch.empty() ? "" : '\n' + coloured(patch));
}

Json all_steps(const std::string& word) {
  Client client;
  Json steps = Json::array();
  for (Json id = problem_argument(word); id != Json("");) {
    const Json page = client.call("lineage", {{"id", id}});
    steps.insert(steps.begin(), page["steps"].begin(), page["steps"].end());
    id = page["next"];
  }
  return steps;
}

std::string step_text(const Json& steps, std::size_t i) {
  const Json& step = steps[i];
  std::string text =
      step["idea"].is_null() ? "" : first_sentence(text_of(step, "idea"), idea_bytes);
  if (step["origin"] == "tuner" && i > 0) {
    text = "Tuned: " + knob_changes(steps[i - 1], step);
  } else if (step["origin"] == "reference") {
    text = "The reference";
  } else if (step["origin"] == "user") {
    text = text.empty() ? "Submitted" : "Submitted: " + text;
  } else if (text.empty()) {
    text = step["origin"] == "seed" ? "A seed" : "Written by " + text_of(step, "model");
  }
  if (step["origin"] == "model" && step["repairs"] > 0) {
    text += " (" + counted(step["repairs"], "repair") + ')';
  }
  if (step["parents"].size() > 1) text += " (crossed with " + short_id(step["parents"][1]) + ')';
  return text;
}

std::string outcome_cell(const Json& step) {
  return step["time_ms"].is_null() ? standing_text(step) : time_text(step["time_ms"]);
}

std::string lineage_report(const Json& steps) {
  Rows rows{{"KERNEL", "TIME", "GAIN", "STEP"}};
  for (std::string& heading : rows[0]) heading = styled(Style::faint, heading);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    rows.push_back({short_id(steps[i]["id"]), outcome_cell(steps[i]), gain_cell(steps[i]["gain"]),
                    step_text(steps, i)});
  }
  const Json gain = gain_between(steps.front(), steps.back());
  if (steps.size() < 2 || gain.is_null()) return table(rows);
  return table(rows) + '\n' +
         paragraph(fmt::format("{} in all. `kevo diff FROM ID` shows what a step changed.",
                               gain_cell(gain)));
}

/// A string of the DOT language, in which Graphviz reads entities as well as backslashes.
std::string dot_label(const std::string& head, const std::string& text) {
  constexpr std::size_t label_columns = 44;
  std::vector<std::string> lines = wrapped(one_line(text), label_columns);
  lines.insert(lines.begin(), head);
  std::string label;
  for (const std::string& line : lines) {
    const std::string plain = replace_all(rendered(line, /*colour=*/false), "&", "&amp;");
    label += replace_all(replace_all(plain, "\\", "\\\\"), "\"", "\\\"") + "\\l";
  }
  return '"' + label + '"';
}

std::string lineage_graph(const Json& steps) {
  std::string text =
      "digraph lineage {\n  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n"
      "  edge [fontname=\"sans-serif\"];\n";
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Json& step = steps[i];
    const std::string id = short_id(step["id"]);
    text += fmt::format("  \"{}\" [label={}{}];\n", id,
                        dot_label(id + "  " + outcome_cell(step), step_text(steps, i)),
                        step["champion"] ? ", penwidth=3" : "");
    if (i > 0) {
      const std::string gain = step["gain"].is_null() ? "" : ' ' + figure_text(step["gain"]) + 'x';
      text += fmt::format("  \"{}\" -> \"{}\" [label=\"{}\"];\n", short_id(steps[i - 1]["id"]), id,
                          gain);
    }
    if (step["parents"].size() > 1) {
      text += fmt::format("  \"{}\" -> \"{}\" [style=dashed];\n", short_id(step["parents"][1]), id);
    }
  }
  return text + "}\n";
}

}  // namespace

int diff(const Invocation& invocation) {
  Client client;
  const Json to = kernel_named(client, problem_argument(invocation.words.back()));
  if (invocation.words.size() == 1 && to["parents"].empty()) {
    throw Error(
        fmt::format("{0} has no parent. Name a kernel to compare it with: `kevo diff FROM {0}`",
                    short_id(to["id"])));
  }
  const Json from =
      kernel_named(client, invocation.words.size() == 1 ? to["parents"][0]
                                                        : problem_argument(invocation.words[0]));
  const std::string patch = patch_between(from, to);
  Json knobs = Json::object();
  for (const auto& [name, value] : from["knobs"].items())
    knobs[name] = {{"from", value}, {"to", nullptr}};
  for (const auto& [name, value] : to["knobs"].items()) {
    knobs[name] = {{"from", from["knobs"].value(name, Json())}, {"to", value}};
    if (knobs[name]["from"] == value) knobs.erase(name);
  }
  return report(invocation,
                {{"from", from["id"]},
                 {"to", to["id"]},
                 {"gain", gain_between(from, to)},
                 {"knobs", knobs},
                 {"diff", patch}},
                comparison_report(from, to, patch));
}

int lineage(const Invocation& invocation) {
  if (invocation.has("dot") && invocation.json())
    throw UsageError("give --dot or --json, not both");
  const Json steps = all_steps(invocation.words[0]);
  return report(invocation, steps,
                invocation.has("dot") ? lineage_graph(steps) : lineage_report(steps));
}

}  // namespace kevo::cli
