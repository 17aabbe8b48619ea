// Each returns the exit status, or throws Error.
#pragma once

#include <vector>

#include "cli/command.hpp"
#include "evo/types/json.hpp"

namespace kevo::cli {

struct CommandGroup {
  std::string title;
  std::vector<Command> commands;
};

/// Both in the order of `kevo --help`.
const std::vector<CommandGroup>& command_groups();
const std::vector<Command>& all_commands();

// Groups of them, each from the file of its name.
std::vector<Command> problem_commands();
std::vector<Command> reporting_commands();
std::vector<Command> export_commands();
std::vector<Command> archive_commands();
std::vector<Command> machine_commands();

Option no_seeds_option();

/// Prints `result` for --json, and otherwise `text`.
int report(const Invocation& invocation, const Json& result, const std::string& text);

int run(const Invocation& invocation);

// manage.cpp
int pause(const Invocation& invocation);
int resume(const Invocation& invocation);

// status.cpp
int status(const Invocation& invocation);
int watch(const Invocation& invocation);

// contribute.cpp
int check(const Invocation& invocation);
int submit(const Invocation& invocation);
int suggest(const Invocation& invocation);
int ask(const Invocation& invocation);
int tell(const Invocation& invocation);

}  // namespace kevo::cli
