// The commands that compare kernels, and tell how one came from another.
#include "cli/commands/commands.hpp"
#include "cli/display/diff.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

using Steps = std::vector<api::LineageStep>;

api::KernelDetails kernel_named(Client& client, const api::ProblemRef& id) {
  const api::Record record = client.call(api::show, {id});
  if (record.kind == "kernel") return record.kernel;
  throw Error(fmt::format("{0} is not a kernel. `kevo show {0}` tells what it is", id.name));
}

std::string patch_between(const api::KernelDetails& from, const api::KernelDetails& to) {
  const std::string hunks = unified_diff(from.source, to.source);
  const auto file = [](const api::KernelDetails& kernel) {
    return short_id(kernel.id) + (kernel.conditions.target == Target::cuda ? ".cu" : ".cpp");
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

std::string comparison_report(const api::KernelRow& from, const api::KernelRow& to,
                              const std::string& patch) {
  const auto side = [](const api::KernelRow& kernel) {
    return fmt::format("{}, {}{}{}", short_id(kernel.id), standing_text(kernel),
                       kernel.time_ms ? ", " + time_text(*kernel.time_ms) : "",
                       kernel.time_ms && !kernel.confirmed ? " in screening" : "");
  };
  Rows rows{{"from", side(from)}, {"to", side(to)}};
  if (from.problem != to.problem) add_row(rows, "problems", from.problem + " and " + to.problem);
  if (const auto gain = gain_between(from, to)) {
    add_row(rows, "gain",
            fmt::format("about {}, from separate timings; `kevo race {} {}` measures it",
                        gain_cell(gain), short_id(from.id), short_id(to.id)));
  }
  if (to.idea_id != from.idea_id) add_row(rows, "idea", idea_summary(to));
  add_row(rows, "knobs", knob_changes(from.knobs, to.knobs));
  if (!patch.empty()) return table(rows) + '\n' + coloured(patch);
  const bool tuned =
      to.origin == Origin::tuner && from.origin != Origin::tuner && !from.parents.empty();
  const std::string hint = "; `kevo diff " + short_id(from.id) + "` shows its last change";
  add_row(rows, "source", "the same" + (tuned ? hint : ""));
  return table(rows);
}

int diff(const Invocation& invocation) {
  Client client;
  const bool with_parent = invocation.words.size() == 1;
  const api::KernelDetails to = kernel_named(client, problem_ref(invocation.words.back()));
  if (with_parent && to.parents.empty()) {
    throw Error(
        fmt::format("{0} has no parent. Name a kernel to compare it with: `kevo diff FROM {0}`",
                    short_id(to.id)));
  }
  const api::KernelDetails from =
      kernel_named(client, problem_ref(with_parent ? to.parents[0] : invocation.words[0]));
  const std::string patch = patch_between(from, to);
  Json knobs = Json::object();
  for (const auto& [name, value] : from.knobs) knobs[name] = {{"from", value}, {"to", nullptr}};
  for (const auto& [name, value] : to.knobs) {
    knobs[name]["to"] = value;
    if (knobs[name]["from"] == value) knobs.erase(name);
  }
  const Json result{{"from", from.id},
                    {"to", to.id},
                    {"gain", gain_between(from, to)},
                    {"knobs", knobs},
                    {"diff", patch}};
  return finish(invocation, result, comparison_report(from, to, patch));
}

std::string race_report(const api::Raced& raced) {
  if (raced.failed) {
    return paragraph(fmt::format("{} failed in the race, and no longer stands. {}: {}",
                                 short_id(*raced.failed), name_of(raced.verdict), raced.reason));
  }
  const char* outcome = raced.low > 1    ? "faster than"
                        : raced.high < 1 ? "slower than"
                                         : "not surely faster or slower than";
  Rows rows{{"gain", interval_text(raced)},
            {"time", fmt::format("{}, over {}", time_text(raced.time_ms),
                                 counted(raced.pairs, "paired round"))}};
  for (std::size_t i = 0; raced.cases.size() > 1 && i < raced.cases.size(); ++i) {
    add_row(rows, fmt::format("case {}", i + 1),
            interval_text(raced.cases[i]) + " at " + workload_text(raced.cases[i].workload));
  }
  add_row(rows, "device", raced.device);
  return fmt::format("{} is {} {}\n{}", short_id(raced.id), outcome, short_id(raced.rival),
                     table(rows, "  "));
}

int race(const Invocation& invocation) {
  api::RaceRequest request{problem_ref(invocation.words.back())};
  if (invocation.words.size() > 1) request.rival = problem_ref(invocation.words[0]);
  const api::Raced raced = call(api::race, request);
  return finish(invocation, raced, race_report(raced), !raced.failed);
}

std::string step_text(const Steps& steps, std::size_t i) {
  const api::LineageStep& step = steps[i];
  std::string text = idea_summary(step);
  if (step.origin == Origin::tuner && i > 0) {
    text = "Tuned: " + knob_changes(steps[i - 1].knobs, step.knobs);
  } else if (step.origin == Origin::reference) {
    text = "The reference";
  } else if (step.origin == Origin::user) {
    text = text.empty() ? "Submitted" : "Submitted: " + text;
  } else if (text.empty()) {
    text = step.origin == Origin::seed ? "A seed" : "Written by " + step.model.value_or("");
  }
  if (step.origin == Origin::model && step.repairs > 0)
    text += " (" + counted(step.repairs, "repair") + ')';
  if (step.parents.size() > 1) text += " (crossed with " + short_id(step.parents[1]) + ')';
  return text;
}

std::string outcome_cell(const api::LineageStep& step) {
  return step.time_ms ? time_text(*step.time_ms) : standing_text(step);
}

std::string lineage_report(const Steps& steps) {
  Rows rows{{"KERNEL", "TIME", "GAIN", "STEP"}};
  for (std::string& heading : rows[0]) heading = styled(Style::faint, heading);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    rows.push_back({short_id(steps[i].id), outcome_cell(steps[i]), gain_cell(steps[i].gain),
                    step_text(steps, i)});
  }
  const auto gain = gain_between(steps.front(), steps.back());
  if (steps.size() < 2 || !gain) return table(rows);
  return table(rows) + '\n' +
         paragraph(gain_cell(gain) + " in all. `kevo diff FROM ID` shows what a step changed.");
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

std::string lineage_graph(const Steps& steps) {
  std::string text =
      "digraph lineage {\n  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n"
      "  edge [fontname=\"sans-serif\"];\n";
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const api::LineageStep& step = steps[i];
    const std::string id = short_id(step.id);
    text += fmt::format("  \"{}\" [label={}{}];\n", id,
                        dot_label(id + "  " + outcome_cell(step), step_text(steps, i)),
                        step.champion ? ", penwidth=3" : "");
    if (i > 0) {
      const std::string gain = step.gain ? ' ' + figure_text(*step.gain) + 'x' : "";
      text +=
          fmt::format("  \"{}\" -> \"{}\" [label=\"{}\"];\n", short_id(steps[i - 1].id), id, gain);
    }
    if (step.parents.size() > 1) {
      text += fmt::format("  \"{}\" -> \"{}\" [style=dashed];\n", short_id(step.parents[1]), id);
    }
  }
  return text + "}\n";
}

int lineage(const Invocation& invocation) {
  const bool dot = invocation.has("dot");
  if (dot && invocation.json()) throw UsageError("give --dot or --json, not both");
  Client client;
  Steps steps;
  api::ProblemRef next = problem_ref(invocation.words[0]);
  do {
    const api::Lineage page = client.call(api::lineage, {next});
    steps.insert(steps.begin(), page.steps.begin(), page.steps.end());
    next = {page.next};
  } while (!next.name.empty());
  return finish(invocation, steps, dot ? lineage_graph(steps) : lineage_report(steps));
}

}  // namespace

Commands lineage_commands() {
  return {
      {.usage = "diff [FROM] ID",
       .summary = "Compare the sources of two kernels, or one with its parent",
       .details = about_ids,
       .example = "kevo diff 3f9a61 softmax",
       .run = diff},
      {.usage = "race [FROM] ID",
       .summary = "Time two kernels in turn, or one against the champion",
       .details = std::string("The gain is the time of FROM divided by the time of ID, with a 95% "
                              "interval. Outputs are checked, and a kernel that fails no longer "
                              "stands. A race promotes neither kernel. ") +
                  about_ids,
       .example = "kevo race 3f9a61 c07d2e",
       .run = race},
      {.usage = "lineage ID",
       .summary = "List the ideas that led to a kernel, and what each gained",
       .details = about_ids,
       .example = "kevo lineage softmax --dot | dot -Tsvg > lineage.svg",
       .options = {{"dot", "", "print a graph for Graphviz"}},
       .run = lineage},
  };
}

}  // namespace kevo::cli
