
#include "cli/commands/commands.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

std::string heading(const std::string& title) {
  return '\n' + styled(Style::strong, title + ':') + '\n';
}

/// Help is wrapped even in a pipe, which as a rule leads to a pager.
std::string prose(const std::string& text) {
  constexpr std::size_t widest = 80;
  const auto lines = wrapped(one_line(text), std::min(output_size().columns, widest));
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string suggestion_for(const std::string& typed) {
  static const std::map<std::string, std::string> habits{
      {"ls", "list"},          {"history", "log"}, {"rm", "remove"}, {"delete", "remove"},
      {"unpin", "pin --undo"}, {"top", "watch"},   {"start", "run"}, {"grep", "search"},
      {"find", "search"},      {"cat", "show"},    {"init", "new"},  {"version", "--version"}};
  if (habits.contains(typed)) return habits.at(typed);
  std::vector<std::string> names{"help", "--help", "--version"};
  for (const Command& command : all_commands()) names.push_back(command.name());
  return nearest_name(typed, names).value_or("");
}

}  // namespace

std::string overview() {
  std::string text =
      "Usage: kevo COMMAND [ARGUMENTS] [OPTIONS]\n\nkevo searches for faster kernels.\n";
  for (const CommandGroup& group : command_groups()) {
    Rows rows;
    for (const Command& command : group.commands) {
      rows.push_back({fmt::format("{:<8}", command.name()), command.summary});
    }
    text += heading(group.title) + table(rows, "  ");
  }
  return text + '\n' +
         prose(
             "PROBLEM is a built-in's name, an added problem's name, or the path of a problem "
             "folder. `kevo help COMMAND` tells more. To begin:") +
         "  kevo run cpu_matmul --for 1m\n";
}

std::string help_of(const Command& command) {
  std::string text = prose("Usage: kevo " + command.usage + " [OPTIONS]");
  text += '\n' + prose(std::string(trim(command.summary + ". " + command.details)));
  Rows rows;
  for (const Option& option : options_of(command)) rows.push_back({spelling(option), option.help});
  return text + heading("Options") + table(rows, "  ") + heading("Example") + "  " +
         command.example + '\n';
}

const Command& find_command(const std::string& name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  if (found != all_commands().end()) return *found;
  const std::string likely = suggestion_for(name);
  if (name.starts_with('-') && !likely.starts_with('-')) {
    throw UsageError(fmt::format("the command comes first, and then options such as {}", name));
  }
  throw UsageError(fmt::format("there is no command '{}'{}", name,
                               likely.empty() ? "" : "; did you mean " + likely + '?'));
}

}  // namespace kevo::cli
