#include "cli/commands/commands.hpp"

#include "cli/browse/browse.hpp"
#include "cli/display/reports.hpp"

namespace kevo::cli {
namespace {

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
                   {"seeds", "", "undo an earlier --no-seeds"},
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
       .arguments = "[PROBLEM...]",
       .max_words = any_number,
       .summary = "Show the champions, what to ship, the spending and any trouble",
       .details =
           "FLOOR is the share of the hardware's limit that the champion reaches, and 24H its "
           "gain since this time yesterday. SHIP is yes if it is surely faster than the "
           "baseline and nothing casts doubt on that. Name a problem to see its details.",
       .example = "kevo status",
       .run = status},
      {.name = "watch",
       .arguments = "[PROBLEM...]",
       .max_words = any_number,
       .summary = "Show the status live, with trends and recent events",
       .details =
           "It only looks: Ctrl-C leaves the search running. A pipe gets the status once and "
           "then the events; with --json, the status on one line each time.",
       .example = "kevo watch softmax",
       .options = {{"every", "TIME", "look this often (1s unless given)"},
                   {"for", "TIME", "end after this long"}},
       .run = watch},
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

std::vector<Command> joined(std::vector<Command> first, const std::vector<Command>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

int report(const Invocation& invocation, const Json& result, const std::string& text) {
  invocation.json() ? print_json(result) : print(text);
  return exit_done;
}

const std::vector<CommandGroup>& command_groups() {
  static const std::vector<CommandGroup> groups{
      {"Search", joined(searching_commands(), problem_commands())},
      {"Bring your own", contributing_commands()},
      {"Look", browsing_commands()},
      {"Ship", joined(export_commands(), reporting_commands())},
      {"Look after", joined(archive_commands(), machine_commands())}};
  return groups;
}

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all;
    for (const CommandGroup& group : command_groups()) all = joined(std::move(all), group.commands);
    return all;
  }();
  return commands;
}

}  // namespace kevo::cli
