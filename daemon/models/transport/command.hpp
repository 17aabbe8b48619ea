#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/models/transport/attempt.hpp"

namespace kevo::models {

/// Runs a program with `prompt` on its standard input; its standard output is the answer.
/// Its whole process group is killed when the attempt ends, or when this process does, however
/// that happens. Throws Error if it cannot be started.
std::unique_ptr<Attempt> run_command(const std::vector<std::string>& arguments,
                                     const std::vector<std::string>& environment,
                                     std::string_view prompt);

}  // namespace kevo::models
