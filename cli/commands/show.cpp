// The commands that show one thing in full.
#include "cli/commands/commands.hpp"

namespace kevo::cli {
namespace {

int best(const Invocation& invocation) {
  const api::Champion champion = call(api::best, {problem_ref(invocation.words[0])});
  const api::Confirmed& confirmed = champion.confirmation;
  Rows rows;
  add_champion(rows, champion);
  add_row(rows, "device", champion.conditions.device);
  add_measurement(rows, confirmed.measurement, /*in_full=*/false);
  add_checks(rows, confirmed.errors, confirmed.checks, /*max_families=*/3);
  add_row(rows, "has passed", passed_text(champion.passed) + ", each on new inputs");
  add_caveats(rows, champion.conditions);
  add_withdrawals(rows, champion.withdrawals);
  add_advice(rows, champion);
  return finish(invocation, champion, table(rows));
}

std::string with_final_newline(const std::string& text) {
  return text.ends_with('\n') ? text : text + '\n';
}

std::string reply_summary(const Reply& reply) {
  std::string text =
      fmt::format("{}, from {}",
                  reply.turn > 0 ? counted(reply.turn, "turn") : std::string(name_of(reply.ending)),
                  reply.model);
  if (reply.output_tokens == 0) return text;
  return fmt::format("{}; {} in, {} out, {}", text, counted(reply.input_tokens, "token"),
                     count_text(reply.output_tokens), usd_text(reply.usd));
}

std::string evidence_text(const api::EvidenceRow& row) {
  std::string text = fmt::format("{}  {}", date_text(row.when), name_of(row.purpose));
  if (row.rival) text += " against " + short_id(*row.rival);
  if (row.verdict)
    text += ": " +
            styled(row.verdict == Verdict::ok ? Style::plain : Style::bad, name_of(*row.verdict));
  if (row.time_ms) text += ", " + time_text(*row.time_ms);
  if (row.case_index) text += fmt::format(", case {}", *row.case_index + 1);
  if (row.seed && row.verdict != Verdict::ok) text += ", random seed " + *row.seed;
  if (!row.note.empty()) text += ": " + first_error(row.note, 200);
  return row.present ? text : styled(Style::faint, text + " (in another context)");
}

std::string kernel_report(const api::KernelDetails& kernel, const std::string& bundle) {
  Rows rows{{"kernel", styled(Style::strong, kernel.id)},
            {"problem", kernel.problem + " on " + kernel.conditions.device},
            {"origin", fmt::format("{}, {}; island {}, generation {}", origin_text(kernel),
                                   ago(kernel.created), kernel.island, kernel.generation)}};
  add_row(rows, "loaded from", bundle);
  for (const Id& parent : kernel.parents) add_row(rows, "parent", parent);
  if (kernel.idea) add_row(rows, "idea", short_id(*kernel.idea_id) + ": " + *kernel.idea);
  if (kernel.prompt_text) add_row(rows, "prompt", *kernel.prompt + "; --prompt prints it");
  if (kernel.reply) add_row(rows, "reply", reply_summary(*kernel.reply) + "; --reply prints it");
  add_row(rows, "knobs", describe(kernel.knobs));
  add_row(rows, "verdict",
          standing_text(kernel) +
              (kernel.withdrawn ? fmt::format(", {}", name_of(*kernel.verdict)) : ""));
  add_row(rows, "same code as", kernel.duplicate_of.value_or(""));
  add_row(rows, "reason", kernel.reason);

  const api::Confirmed latest =
      kernel.confirmation.value_or(api::Confirmed{{}, {}, "", kernel.errors, kernel.measurement});
  if (kernel.confirmed) {
    add_figures(rows, latest);
  } else if (kernel.time_ms) {
    add_row(rows, "time", time_text(*kernel.time_ms) + ", not confirmed");
  }
  add_measurement(rows, latest.measurement);
  add_checks(rows, latest.errors, latest.checks);
  add_caveats(rows, kernel.conditions);
  for (const api::OtherContext& other : kernel.elsewhere) {
    add_row(rows, "earlier",
            fmt::format("{} on {}, version {}",
                        other.time_ms ? time_text(*other.time_ms) : name_of(other.verdict),
                        other.device, short_id(other.version)));
  }
  if (kernel.confirmed) add_row(rows, "has passed", passed_text(kernel.passed));
  api::Lines evidence;
  std::ranges::transform(kernel.evidence, std::back_inserter(evidence), evidence_text);
  add_row(rows, "evidence", joined(evidence, "\n"));
  return table(rows) + '\n' + with_final_newline(kernel.source);
}

std::string idea_report(const Idea& idea, const std::string& bundle) {
  const std::string author = idea.origin == Origin::seed   ? "kevo itself"
                             : idea.origin == Origin::user ? "the user"
                                                           : idea.model;
  Rows rows{{"idea", styled(Style::strong, idea.id)},
            {"problem", idea.problem},
            {"category", std::string(name_of(idea.category))},
            {"from", author + ", " + ago(idea.created)}};
  add_row(rows, "loaded from", bundle);
  add_row(rows, "prompt", idea.prompt);
  add_row(rows, "applied to", idea.parent_kernel);
  add_row(rows, "tries", fmt::format("{}, of which {} failed", idea.attempts, idea.failures));
  if (idea.gain) add_row(rows, "gain", gain_cell(idea.gain) + ", by " + idea.best_kernel);
  add_row(rows, "learned", idea.learned);
  return table(rows) + '\n' + paragraph(idea.text);
}

/// The texts that the options ask for, or all of a prompt's. The first stands without a heading, so
/// that one alone can go into a file.
std::string texts_of(const api::Record& record, const Invocation& invocation) {
  const api::KernelDetails& kernel = record.kernel;
  const Reply reply = record.prompt.reply.value_or(kernel.reply.value_or(Reply{}));
  const bool all = record.kind == "prompt" && invocation.options.empty();
  std::string texts;
  for (const auto& [name, text] :
       {std::pair("prompt", kernel.prompt_text.value_or(record.prompt.prompt)),
        {"reply", reply.text},
        {"source", kernel.source}}) {
    if (invocation.has(name) && text.empty()) {
      throw Error(fmt::format("that {} has no {}", record.kind, name));
    }
    if (text.empty() || !(all || invocation.has(name))) continue;
    if (!texts.empty())
      texts += '\n' + styled(Style::strong, fmt::format("--- the {} ---", name)) + "\n\n";
    texts += with_final_newline(text);
  }
  return texts;
}

int show(const Invocation& invocation) {
  const api::Record record = call(api::show, {problem_ref(invocation.words[0])});
  const std::string bundle = record.loaded_from.value_or("");
  if (invocation.has("new")) {
    if (record.prompt.news.empty()) throw Error("that is no prompt which `kevo ask` lists");
    return finish(invocation, record, with_final_newline(record.prompt.news));
  }
  std::string text = invocation.json() ? "" : texts_of(record, invocation);
  if (text.empty() && record.kind == "kernel") text = kernel_report(record.kernel, bundle);
  if (text.empty() && record.kind == "idea") text = idea_report(record.idea, bundle);
  return finish(invocation, record, text);
}

/// Without its empty rows, which on most islands are most. The columns go if they do not fit.
std::string grid_listing(const api::Island& island) {
  std::vector<Column> columns{{""}};
  for (const std::string& label : island.column_labels) {
    columns.push_back({.heading = label, .numeric = true, .dispensable = 1});
  }
  std::map<int, api::Lines> filled;
  for (const api::Elite& elite : island.elites) {
    api::Lines& row = filled.try_emplace(elite.row, columns.size(), ".").first->second;
    row[0] = "  " + island.row_labels.at(elite.row);
    std::string& cell = row.at(elite.column + 1);
    if (cell == ".") cell = time_text(elite.time_ms);  // the fastest comes first
    columns[elite.column + 1].dispensable = 0;
  }
  Rows rows;
  for (const auto& [place, row] : filled) rows.push_back(row);
  return Listing(columns).lines(rows);
}

int islands(const Invocation& invocation) {
  const auto all = call(api::islands, {problem_ref(invocation.words[0])});
  api::Lines texts;
  for (const api::Island& island : all) {
    texts.push_back(paragraph(
        fmt::format("{}: {} ({} without a gain, {})",
                    styled(Style::strong, fmt::format("Island {}", island.index)),
                    headline(island.strategy, 200), counted(island.steps_without_gain, "step"),
                    counted(island.reseedings, "reseeding"))));
    Rows elites;
    for (const auto& one : island.elites)
      elites.push_back({short_id(one.id), time_text(one.time_ms), one.cell});
    if (!elites.empty()) texts.back() += grid_listing(island) + '\n' + table(elites, "  ");
  }
  return finish(invocation, all, joined(texts, "\n"));
}

}  // namespace

Commands show_commands() {
  return {
      {.usage = "best PROBLEM",
       .summary = "Show the champion, and whether to ship it",
       .example = "kevo best softmax",
       .run = best},
      {.usage = "show ID",
       .summary = "Show one kernel with its evidence, or an idea or a prompt",
       .details = about_ids,
       .example = "kevo show 3f9a61 --prompt --reply",
       .options = {{"source", "", "print only the kernel's source"},
                   {"prompt", "", "print only what the model was asked"},
                   {"reply", "", "print only what it answered; of an agent, the conversation"},
                   {"new", "", "of a waiting prompt, print only what is new since the last turn"}},
       .run = show},
      {.usage = "islands PROBLEM",
       .summary = "Show the fastest kernel of each kind in each population of the search",
       .example = "kevo islands softmax",
       .run = islands},
  };
}

}  // namespace kevo::cli
