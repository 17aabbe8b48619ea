// Man pages and completions, by their paths under an installation's share/.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "evo/types/problem.hpp"

namespace kevo::cli {

/// kevo(1), a page for each command, and kevod(8) from what `kevod --help` prints.
Files man_pages(const std::vector<Command>& commands, const std::string& daemon_help);

/// For bash, zsh and fish. They never start kevod, so the only problems that they know by name are
/// the built-in ones.
Files completions(const std::vector<Command>& commands, const std::vector<std::string>& problems);

/// "o" for "output,o"; empty if it has none.
inline std::string short_letter(const Option& option) {
  const std::size_t comma = option.name.find(',');
  return comma == std::string::npos ? "" : option.name.substr(comma + 1);
}

}  // namespace kevo::cli
