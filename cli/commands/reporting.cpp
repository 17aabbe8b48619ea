#include "cli/commands/commands.hpp"

namespace kevo::cli {

std::vector<Command> reporting_commands() {
  return {};
}

}  // namespace kevo::cli
