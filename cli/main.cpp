#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/display/terminal.hpp"
#include "daemon/protocol/wording.hpp"

namespace kevo::cli {
namespace {

std::string overview() {
  std::string text =
      "Usage: kevo COMMAND [ARGUMENTS] [OPTIONS]\n\nkevo searches for faster kernels.\n\n";
  for (const Command& command : all_commands()) {
    text += fmt::format("  {:<9}{}\n", command.name, command.summary);
  }
  return text +
         "\nPROBLEM is a built-in's name, an added problem's name, or the path of a problem "
         "folder.\n"
         "`kevo help COMMAND` tells more. To begin:\n  kevo run cpu_matmul --for 1m\n";
}

const Command& find_command(const std::string& name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  if (found != all_commands().end()) return *found;
  std::vector<std::string> names;
  for (const Command& command : all_commands()) names.push_back(command.name);
  const auto near = near_names(name, names);
  throw UsageError(fmt::format("there is no command '{}'{}", name,
                               near.empty() ? "" : "; did you mean " + near[0] + '?'));
}

int dispatch(std::vector<std::string> arguments) {
  std::string help = "kevo --help";
  try {
    if (arguments.empty()) {
      complain(overview());
      return exit_usage;
    }
    const std::string name = arguments[0];
    arguments.erase(arguments.begin());
    if (name == "--version") {
      print("kevo " KEVO_VERSION "\n");
    } else if (name == "help" || name == "--help" || name == "-h") {
      print(arguments.empty() ? overview() : help_of(find_command(arguments[0])));
    } else {
      const Command& command = find_command(name);
      help = "kevo help " + name;
      const Invocation invocation = parse_invocation(command, arguments);
      if (!invocation.has("help")) return command.run(invocation);
      print(help_of(command));
    }
    return exit_done;
  } catch (const UsageError& error) {
    complain(fmt::format("kevo: {}\nSee `{}`.\n", error.what(), help));
    return exit_usage;
  }
}

}  // namespace
}  // namespace kevo::cli

int main(int argc, char** argv) {
  try {
    return kevo::cli::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    kevo::cli::complain(std::string("kevo: ") + error.what() + '\n');
    return kevo::cli::exit_failed;
  }
}
