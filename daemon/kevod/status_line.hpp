#pragma once

#include <string>

#include "daemon/scheduling/scheduler.hpp"

namespace kevo {

/// "2 searching, 1 paused; 1 of 2 workers busy; 5210 kernels; $3.20 spent", or what has failed.
std::string status_line(Scheduler& scheduler);

}  // namespace kevo
