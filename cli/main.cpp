#include "cli/commands/commands.hpp"
#include "util/sandbox_support.hpp"

namespace kevo::cli {
namespace {

int dispatch(std::vector<std::string> arguments) {
  const bool json = std::ranges::count(arguments, "--json") > 0;
  const auto fail = [&](const char* error, const std::string& hint, int status) {
    complain(fmt::format("kevo: {}\n{}", error, hint));
    if (json) print(json_text({{"error", error}}, -1) + '\n');
    return status;
  };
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
    } else if (name == "--complete") {
      print(completions(arguments));
    } else if (name == "help" || name == "--help" || name == "-h") {
      print(arguments.empty() ? overview() : help_of(find_command(arguments[0])));
    } else {
      const Command& command = find_command(name);
      help = "kevo help " + name;
      const Invocation invocation = parse_invocation(command, arguments);
      if (invocation.has("allow-unconfined")) allow_unconfined_in_environment();
      if (!invocation.has("help")) return command.run(invocation);
      print(help_of(command));
    }
    return exit_done;
  } catch (const UsageError& error) {
    return fail(error.what(), "See `" + help + "`.\n", exit_usage);
  } catch (const std::exception& error) {
    return fail(error.what(), "", exit_failed);
  }
}

}  // namespace
}  // namespace kevo::cli

int main(int argc, char** argv) try {
  return kevo::cli::dispatch({argv + 1, argv + argc});
} catch (const std::exception&) {  // the error could not be printed either
  return kevo::cli::exit_failed;
}
