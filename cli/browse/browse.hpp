// The commands that read the archive. Each returns the exit status, or throws Error.
#pragma once

#include <vector>

#include "cli/command.hpp"

namespace kevo::cli {

std::vector<Command> browsing_commands();

// show.cpp
int best(const Invocation& invocation);
int show(const Invocation& invocation);
int islands(const Invocation& invocation);

// lists.cpp
int list(const Invocation& invocation);
int ideas(const Invocation& invocation);
int search(const Invocation& invocation);

// history.cpp
int diff(const Invocation& invocation);
int lineage(const Invocation& invocation);

}  // namespace kevo::cli
