#pragma once

#include <string>
#include <utility>

#include "daemon/protocol/kernels.hpp"

namespace kevo::reporting {

/// Whether a confirmed kernel is worth shipping and, unless it is, why. Every command, hook and
/// report has its advice from here.
std::pair<api::Advice, std::string> ship_advice(const api::Champion& champion);

}  // namespace kevo::reporting
