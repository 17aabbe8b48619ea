// A step of the build: kevod --help | kevo_manual_writer FOLDER
#include <iostream>

#include "cli/commands/commands.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

constexpr std::string_view conventions = R"(.SH ARGUMENTS
.TP
.I PROBLEM
A built-in's name, an added problem's name, or the path of a problem folder.
.TP
.I ID
16 hex digits, of which the first four or more will do.
.SH ENVIRONMENT
.TP
.B KEVO_HOME
The folder for the archive, the socket and kevo.toml. Unset, they are in
~/.local/state/kevo and ~/.config/kevo, or where the XDG variables say.
.SH EXIT STATUS
0 done, 1 failed or rejected, 2 wrong usage.
.SH SEE ALSO
.BR kevod (8),
and the manual in share/doc/kevo.
)";

/// Lines of text that roff prints as they are.
std::string roff(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(trim(text), '\n')) {
    std::string escaped = replace_all(std::string(line), "\\", "\\e");
    for (const auto& [plain, spelled] : {std::pair("-", "\\-"), {"'", "\\(aq"}, {"`", "\\(ga"}}) {
      escaped = replace_all(escaped, plain, spelled);
    }
    lines += (escaped.starts_with('.') ? "\\&" : "") + escaped + '\n';
  }
  return lines;
}

std::string opening(const std::string& name, const std::string& summary, int section = 1) {
  return fmt::format(".TH {} {} \"\" \"kevo {}\" \"kevo manual\"\n.nh\n.ad l\n.SH NAME\n{}", name,
                     section, KEVO_VERSION, roff(name + " - " + summary));
}

std::string entry(const std::string& term, const std::string& meaning) {
  return ".TP\n.B " + roff(term) + roff(meaning);
}

std::string command_page(const Command& command) {
  std::string page = opening("kevo-" + command.name(), command.summary);
  page += fmt::format(".SH SYNOPSIS\n.B kevo {}{}", roff(command.name()),
                      roff(command.usage.substr(command.name().size()) + " [OPTIONS]"));
  page += ".SH DESCRIPTION\n" + roff(command.summary + ".\n" + command.details);
  page += ".SH OPTIONS\n";
  for (const Option& option : options_of(command)) page += entry(spelling(option), option.help);
  return page + ".SH EXAMPLE\n.nf\n" + roff(command.example) + ".fi\n.SH SEE ALSO\n.BR kevo (1)\n";
}

std::string overview_page(const std::vector<Command>& commands) {
  std::string page = opening("kevo", "search for faster kernels") +
                     ".SH SYNOPSIS\n.B kevo\nCOMMAND [ARGUMENTS] [OPTIONS]\n.SH COMMANDS\n" +
                     roff("Each has a page of its own, such as kevo-run(1).");
  for (const Command& command : commands) {
    page += entry(command.usage, command.summary + '.');
  }
  return page + std::string(conventions);
}

/// By their paths under an installation's share/.
Files man_pages(const std::vector<Command>& commands, const std::string& daemon_help) {
  Files pages{
      {"man/man1/kevo.1", overview_page(commands)},
      {"man/man8/kevod.8", opening("kevod", "the kevo daemon", 8) + ".SH DESCRIPTION\n.nf\n" +
                               roff(daemon_help) + ".fi\n.SH SEE ALSO\n.BR kevo (1)\n"}};
  for (const Command& command : commands) {
    pages[fmt::format("man/man1/kevo-{}.1", command.name())] = command_page(command);
  }
  return pages;
}

}  // namespace
}  // namespace kevo::cli

int main(int argc, char** argv) try {
  using namespace kevo;
  const std::string daemon_help = read_file("/dev/stdin");
  if (argc != 2 || daemon_help.empty()) throw Error("it needs a folder, and kevod's help as input");
  write_files(argv[1], cli::man_pages(cli::all_commands(), daemon_help));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "kevo_manual_writer: " << error.what() << '\n';
  return 1;
}
