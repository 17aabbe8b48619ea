#include <fmt/format.h>

#include "cli/manual/manual.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

using Words = std::vector<std::string>;

/// What may stand in one place of a command line.
struct Offer {
  std::string words;  ///< Separated by spaces.
  bool folders = false;
  bool files = false;
};

/// `usage` is as help shows it: "PROBLEM FILE", "DIR" or "cmake|torch".
Offer offer_for(const std::string& usage, const Words& problems) {
  Words words = mentions(usage, "PROBLEM") ? problems : Words();
  for (const std::string_view place : split(usage, ' ')) {
    if (!contains(place, "|")) continue;
    const std::string bare = replace_all(replace_all(std::string(place), "[", ""), "]", "");
    for (const std::string_view choice : split(bare, '|')) {
      if (!choice.empty() && choice[0] >= 'a' && choice[0] <= 'z') words.emplace_back(choice);
    }
  }
  return {.words = fmt::format("{}", fmt::join(words, " ")),
          .folders = mentions(usage, "PROBLEM") || mentions(usage, "DIR"),
          .files = mentions(usage, "FILE")};
}

/// The same in all three shells, as the texts hold no backslash.
std::string in_quotes(const std::string& text) {
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string names_of_commands(const std::vector<Command>& commands) {
  std::string names = "help";
  for (const Command& command : commands) names += ' ' + command.name();
  return names;
}

constexpr std::string_view bash_frame = R"(# Completion of kevo for bash.
# _kevo_offer WORDS [-d|-f]: those words, and folders or files.
_kevo_offer() {{
  local word=${{COMP_WORDS[COMP_CWORD]}}
  mapfile -t COMPREPLY < <(compgen ${{2:-}} -W "$1" -- "$word")
  [[ -z ${{2:-}} ]] || compopt -o filenames 2>/dev/null || true
}}

_kevo() {{
  if ((COMP_CWORD == 1)) || [[ ${{COMP_WORDS[1]}} == help ]]; then
    _kevo_offer '{}'
    return
  fi
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} ${{COMP_WORDS[COMP_CWORD]}}" in
{}  esac
}}
complete -F _kevo kevo
)";

std::string bash_branch(const std::string& pattern, const Offer& offer) {
  const std::string_view folders = offer.folders ? " -d" : "";
  return fmt::format("    {}) _kevo_offer '{}'{} ;;\n", pattern, offer.words,
                     offer.files ? " -f" : folders);
}

std::string bash(const std::vector<Command>& commands, const Words& problems) {
  std::string branches;
  for (const Command& command : commands) {
    Words options;
    for (const Option& option : options_of(command)) {
      options.push_back(long_name(option));
      if (option.value.empty()) continue;
      std::string pattern = fmt::format("'{} {} '*", command.name(), long_name(option));
      if (const std::string letter = short_letter(option); !letter.empty()) {
        pattern += fmt::format(" | '{} -{} '*", command.name(), letter);
      }
      branches += bash_branch(pattern, offer_for(option.value, problems));
    }
    branches += bash_branch(fmt::format("'{} '*' -'*", command.name()),
                            {.words = fmt::format("{}", fmt::join(options, " "))});
    branches +=
        bash_branch(fmt::format("'{} '*", command.name()), offer_for(command.usage, problems));
  }
  return fmt::format(bash_frame, names_of_commands(commands), branches);
}

constexpr std::string_view zsh_frame = R"(#compdef kevo
local -a kevo_commands=(
  'help:Tell more about a command'
{})
if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
  _describe command kevo_commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)";

std::string zsh_action(const Offer& offer) {
  const std::string words = offer.words.empty() ? "" : "compadd " + offer.words + "; ";
  const std::string_view folders = offer.folders ? "_files -/" : "false";
  return fmt::format("{{{}{}}}", words, offer.files ? "_files" : folders);
}

std::string zsh_option(const std::string& name, const Option& option, const Words& problems) {
  std::string spec = fmt::format("{}[{}]", name, replace_all(option.help, "]", "\\]"));
  if (!option.value.empty()) {
    spec += fmt::format(":{}:{}", replace_all(option.value, ":", "\\:"),
                        zsh_action(offer_for(option.value, problems)));
  }
  return fmt::format("      {} \\\n", in_quotes(spec));
}

std::string zsh(const std::vector<Command>& commands, const Words& problems) {
  std::string summaries;
  std::string branches;
  for (const Command& command : commands) {
    summaries += fmt::format("  {}\n", in_quotes(command.name() + ':' + command.summary));
    branches += fmt::format("  {})\n    _arguments \\\n", command.name());
    for (const Option& option : options_of(command)) {
      branches += zsh_option(long_name(option), option, problems);
      if (const std::string letter = short_letter(option); !letter.empty()) {
        branches += zsh_option("-" + letter, option, problems);
      }
    }
    branches +=
        fmt::format("      '*:argument:{}' ;;\n", zsh_action(offer_for(command.usage, problems)));
  }
  return fmt::format(zsh_frame, summaries, branches);
}

std::string fish_offer(const Offer& offer) {
  return fmt::format(" {} -a '{}{}'", offer.files ? "-F" : "-f", offer.words,
                     offer.folders && !offer.files ? " (__fish_complete_directories)" : "");
}

std::string fish(const std::vector<Command>& commands, const Words& problems) {
  std::string text = fmt::format(R"(# Completion of kevo for fish.
function __kevo_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c kevo -f
complete -c kevo -n __kevo_command_is -a help -d 'Tell more about a command'
complete -c kevo -n '__kevo_command_is help' -a '{}'
)",
                                 names_of_commands(commands));
  for (const Command& command : commands) {
    text += fmt::format("\ncomplete -c kevo -n __kevo_command_is -a {} -d {}\n", command.name(),
                        in_quotes(command.summary));
    const std::string within =
        fmt::format("complete -c kevo -n '__kevo_command_is {}'", command.name());
    text += within + fish_offer(offer_for(command.usage, problems)) + '\n';
    for (const Option& option : options_of(command)) {
      const std::string letter = short_letter(option);
      text += fmt::format(
          "{} -l {}{}{} -d {}\n", within, long_name(option).substr(2),
          letter.empty() ? "" : " -s " + letter,
          option.value.empty() ? "" : " -r" + fish_offer(offer_for(option.value, problems)),
          in_quotes(option.help));
    }
  }
  return text;
}

}  // namespace

Files completions(const std::vector<Command>& commands, const Words& problems) {
  return {{"bash-completion/completions/kevo", bash(commands, problems)},
          {"zsh/vendor-completions/_kevo", zsh(commands, problems)},
          {"fish/vendor_completions.d/kevo.fish", fish(commands, problems)}};
}

}  // namespace kevo::cli
