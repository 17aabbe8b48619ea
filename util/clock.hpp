#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace kevo {

/// Milliseconds since 1970.
using Timestamp = std::int64_t;

Timestamp wall_time();
std::tm local_time(Timestamp when);

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

Deadline seconds_from_now(double seconds);
double ms_since(Clock::time_point start);
/// Milliseconds left, for poll; never negative.
int poll_timeout(Deadline deadline);

}  // namespace kevo
