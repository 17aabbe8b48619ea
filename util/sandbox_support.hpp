// What this machine's Linux offers for confining model-written code.
#pragma once

#include <string>

namespace kevo {

/// The version of its interface, or 0 without Landlock.
int landlock_version();

bool has_seccomp_filters();

/// What is missing, and what code can then do. Empty if the sandbox is whole.
std::string sandbox_gaps();

/// How `--allow-unconfined` reaches the programs that a command starts.
void allow_unconfined_in_environment();
bool environment_allows_unconfined();

}  // namespace kevo
