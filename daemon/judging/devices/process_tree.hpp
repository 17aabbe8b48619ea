#pragma once

#include <sys/types.h>

#include <vector>

namespace kevo {

/// `root`, and its descendants at any depth.
std::vector<pid_t> process_tree(pid_t root);

}  // namespace kevo
