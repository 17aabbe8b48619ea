// What kevo says about its own commands.
#pragma once

#include <string>

#include "cli/command.hpp"

namespace kevo::cli {

/// `kevo --help`
std::string overview();

/// `kevo help COMMAND`
std::string help_of(const Command& command);

/// Throws UsageError, with a suggestion if there is a likely one.
const Command& find_command(const std::string& name);

}  // namespace kevo::cli
