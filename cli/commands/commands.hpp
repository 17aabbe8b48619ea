// Each returns the exit status, or throws Error.
#pragma once

#include <vector>

#include "cli/command.hpp"

namespace kevo::cli {

/// In the order of `kevo --help`.
const std::vector<Command>& all_commands();

int run(const Invocation& invocation);
int export_champions(const Invocation& invocation);

// manage.cpp
int add(const Invocation& invocation);
int pause(const Invocation& invocation);
int resume(const Invocation& invocation);
int status(const Invocation& invocation);
int ping(const Invocation& invocation);
int stop(const Invocation& invocation);
int devices(const Invocation& invocation);
int bench(const Invocation& invocation);

// contribute.cpp
int check(const Invocation& invocation);
int submit(const Invocation& invocation);
int suggest(const Invocation& invocation);
int ask(const Invocation& invocation);
int tell(const Invocation& invocation);

// browse.cpp
int best(const Invocation& invocation);
int list(const Invocation& invocation);
int show(const Invocation& invocation);
int ideas(const Invocation& invocation);
int islands(const Invocation& invocation);

}  // namespace kevo::cli
