// What kevo says about its own commands.
#pragma once

#include <string>

#include "cli/command.hpp"

namespace kevo::cli {

/// `kevo --help`
std::string overview();

/// `kevo help COMMAND`
std::string help_of(const Command& command);

/// For the shells' scripts: what may stand for the last of `words`, which follow "kevo". The first
/// line is "files", "folders" or "none"; each other is a word, maybe with a tab and its meaning.
std::string completions(const std::vector<std::string>& words);

/// Throws UsageError, with a suggestion if there is a likely one.
const Command& find_command(const std::string& name);

}  // namespace kevo::cli
