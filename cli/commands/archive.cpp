#include "cli/commands/commands.hpp"

namespace kevo::cli {

std::vector<Command> archive_commands() {
  return {};
}

}  // namespace kevo::cli
