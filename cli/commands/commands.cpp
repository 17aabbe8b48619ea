#include "cli/commands/commands.hpp"

#include "cli/display/reports.hpp"

namespace kevo::cli {
namespace {

Option limit() {
  return {"limit", "N", "at most N rows (50 unless given); 0 for all"};
}

std::vector<Command> searching_commands() {
  return {
      {.name = "run",
       .arguments = "PROBLEM...",
       .min_words = 1,
       .max_words = any_number,
       .summary = "Add problems, search in the foreground, and sum up",
       .details =
           "It searches until Ctrl-C unless told otherwise, and confirms the best kernel before\n"
           "it ends. A second Ctrl-C leaves at once. The next run carries on from there.",
       .example = "kevo run softmax layernorm --for 8h",
       .options = {{"for", "TIME", "end after this long, such as 90s, 20m or 8h"},
                   {"until-idle", "", "end when there is nothing left to do but wait"},
                   no_seeds_option(),
                   {"model", "NAME", "use only this model, from kevo.toml or by its usual name"},
                   {"price", "IN,OUT", "that model's dollars for a million tokens"},
                   {"budget", "USD", "spend at most this much more"}},
       .run = run},
      {.name = "pause",
       .arguments = "[PROBLEM...]",
       .max_words = any_number,
       .summary = "Stop searching these problems, or all, until `resume` or `run`",
       .example = "kevo pause softmax",
       .run = pause},
      {.name = "resume",
       .arguments = "[PROBLEM...]",
       .max_words = any_number,
       .summary = "Search them again, and retry what the judge failed on",
       .example = "kevo resume softmax",
       .run = resume},
      {.name = "status",
       .summary = "Show the champions, the funnel, the spending and any trouble",
       .example = "kevo status --json",
       .run = status},
  };
}

std::vector<Command> contributing_commands() {
  return {
      {.name = "check",
       .arguments = "PROBLEM FILE",
       .min_words = 2,
       .max_words = 2,
       .summary = "Judge one kernel in full, and store nothing",
       .details = "The exit status is 0 only for the verdict ok. A FILE of - is standard input.",
       .example = "kevo check softmax my_softmax.cu",
       .run = check},
      {.name = "submit",
       .arguments = "PROBLEM FILE",
       .min_words = 2,
       .max_words = 2,
       .summary = "Queue a kernel of your own for the search",
       .details = "It answers once the kernel is on disk. A FILE of - is standard input.",
       .example = "kevo submit softmax my_softmax.cu --idea 'one row a cluster'",
       .options = {{"idea", "TEXT", "what the kernel tries"}},
       .run = submit},
      {.name = "suggest",
       .arguments = "PROBLEM TEXT",
       .min_words = 2,
       .max_words = 2,
       .summary = "Put an idea of your own first in line",
       .example = "kevo suggest softmax 'keep the row in registers'",
       .run = suggest},
      {.name = "ask",
       .arguments = "[PROBLEM...]",
       .max_words = any_number,
       .summary = "List the prompts that wait for the exchange",
       .details = "--json includes their text; `kevo show ID` prints one.",
       .example = "kevo ask --json",
       .run = ask},
      {.name = "tell",
       .arguments = "ID FILE",
       .min_words = 2,
       .max_words = 2,
       .summary = "Hand in the reply to such a prompt",
       .details = "A FILE of - is standard input.",
       .example = "kevo tell 3f9a61 reply.md",
       .run = tell},
  };
}

std::vector<Command> browsing_commands() {
  return {
      {.name = "best",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "Show the confirmed champion",
       .example = "kevo best softmax",
       .run = best},
      {.name = "list",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "List a problem's kernels, newest first",
       .example = "kevo list softmax --fastest --limit 10",
       .options = {limit(), {"fastest", "", "only distinct, right kernels, fastest first"}},
       .run = list},
      {.name = "show",
       .arguments = "ID",
       .min_words = 1,
       .max_words = 1,
       .summary = "Show one kernel, idea or prompt",
       .details = "The first four or more digits of an id will do.",
       .example = "kevo show 3f9a61",
       .run = show},
      {.name = "ideas",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "Rank a problem's ideas by what they did",
       .example = "kevo ideas softmax",
       .options = {limit()},
       .run = ideas},
      {.name = "islands",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "Draw each island's grid of elites",
       .example = "kevo islands softmax",
       .run = islands},
  };
}

}  // namespace

int report(const Invocation& invocation, const Json& result, const std::string& text) {
  invocation.json() ? print_json(result) : print(text);
  return exit_done;
}

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all;
    for (const auto& group :
         {searching_commands(), problem_commands(), contributing_commands(), browsing_commands(),
          reporting_commands(), export_commands(), archive_commands(), machine_commands()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return commands;
}

}  // namespace kevo::cli
