#include "util/clock.hpp"

#include <algorithm>

namespace kevo {

Timestamp wall_time() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

std::tm local_time(Timestamp when) {
  const std::time_t seconds = when / 1000;
  std::tm parts{};
  localtime_r(&seconds, &parts);
  return parts;
}

Deadline seconds_from_now(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

int poll_timeout(Deadline deadline) {
  return static_cast<int>(std::clamp(1 - ms_since(deadline), 0.0, 1e9));
}

}  // namespace kevo
