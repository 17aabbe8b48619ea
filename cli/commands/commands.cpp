#include "cli/commands/commands.hpp"

namespace kevo::cli {
namespace {

Commands concatenated(const std::vector<Commands>& lists) {
  Commands all;
  for (const Commands& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace

const std::vector<CommandGroup>& command_groups() {
  static const std::vector<CommandGroup> groups{
      {"Search",
       concatenated({run_commands(), status_commands(), problem_commands(), capture_commands()})},
      {"Bring your own", concatenated({contribute_commands(), mcp_commands()})},
      {"Overrule", overrule_commands()},
      {"Inspect", concatenated({show_commands(), list_commands(), lineage_commands()})},
      {"Ship", concatenated({export_commands(), whole_model_commands(), reporting_commands()})},
      {"Maintain", concatenated({archive_commands(), machine_commands()})}};
  return groups;
}

const Commands& all_commands() {
  static const Commands commands = [] {
    Commands all;
    for (const CommandGroup& group : command_groups()) all = concatenated({all, group.commands});
    return all;
  }();
  return commands;
}

int finish(const Invocation& invocation, const Json& result, const std::string& text,
           bool succeeded) {
  print(invocation.json() ? json_text(result) + '\n' : text);
  return succeeded ? exit_done : exit_failed;
}

void tell_event(const Json& event) {
  if (!event.is_null()) complain(event_text(event) + '\n');
}

std::optional<bool> seeds_option(const Invocation& invocation) {
  const bool seeds = invocation.has("seeds");
  if (seeds != invocation.has("no-seeds")) return seeds;
  if (seeds) throw UsageError("give --seeds or --no-seeds, not both");
  return std::nullopt;
}

std::vector<Option> with_filters(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"verdict", "VERDICT", "only ok, wrong, compile_error, crash and so on"},
                  {"origin", "ORIGIN", "only model, tuner, user, seed or reference"},
                  {"model", "MODEL", "only kernels whose source this model wrote"},
                  {"since", "TIME", "only kernels made in the last 90m, 12h or 2d"}});
  return options;
}

api::Filter filter_options(const Invocation& invocation) {
  const double since =
      static_cast<double>(wall_time()) - 1000 * invocation.seconds("since").value_or(HUGE_VAL);
  return {invocation.choice<Verdict>("verdict"), invocation.choice<Origin>("origin"),
          invocation.text("model").value_or(""), static_cast<Timestamp>(std::max(since, 0.0))};
}

}  // namespace kevo::cli
