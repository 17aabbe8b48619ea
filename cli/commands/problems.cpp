// The commands that bring problems in.
#include <fmt/format.h>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/json_codec.hpp"

namespace kevo::cli {
namespace {

int add(const Invocation& invocation) {
  const Json added = Client().call("add", {{"problems", problem_arguments(invocation.words)},
                                           {"seeds", !invocation.has("no-seeds")}});
  std::string text;
  for (const Json& problem : added) {
    Rows rows{
        {"device", text_of(problem, "device")},
        {"reference", time_text(problem["reference_ms"])},
        {"to beat", text_of(problem, "baseline") + " at " + time_text(problem["baseline_ms"])}};
    append(rows, caveat_rows(problem));
    const std::string name = problem["problem"];
    text +=
        fmt::format("Added {}{}\n{}", name,
                    problem["state"] == "searching" ? "" : "; search with `kevo run " + name + '`',
                    table(rows, "  "));
  }
  return report(invocation, added, text);
}

}  // namespace

Option no_seeds_option() {
  return {"no-seeds", "", "start from the reference alone; remembered for the problem"};
}

std::vector<Command> problem_commands() {
  return {
      {.name = "add",
       .arguments = "PROBLEM...",
       .min_words = 1,
       .max_words = any_number,
       .summary = "Test problems and put them in the archive",
       .details = "Add a problem again after changing its folder.",
       .example = "kevo add ./my_problem",
       .options = {no_seeds_option()},
       .run = add},
  };
}

}  // namespace kevo::cli
