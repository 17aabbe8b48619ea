#include "gpu/judge/throttling.hpp"

#include <algorithm>
#include <thread>

namespace kevo::gpu {
namespace {

/// A power cap often shows while it costs next to nothing, so the clock must be down as well.
bool is_throttled(const nvml::Clocks& clocks) {
  constexpr double full_speed = 0.95;
  return clocks.held_back && clocks.sm_mhz > 0 && clocks.sm_mhz < full_speed * clocks.max_sm_mhz;
}

/// Samples come far more often than the clock changes.
std::function<nvml::Clocks()> recent_clocks_of(Device& device) {
  return [&device, clocks = nvml::Clocks{}, stale_at = Deadline{}]() mutable {
    constexpr double fresh_seconds = 0.02;
    if (Clock::now() < stale_at) return clocks;
    stale_at = seconds_from_now(fresh_seconds);
    return clocks = device.clocks();
  };
}

}  // namespace

ThrottleWatch::ThrottleWatch(std::function<nvml::Clocks()> read, std::function<void(double)> pause,
                             double patience)
    : read_(std::move(read)), pause_(std::move(pause)), patience_(patience) {}

ThrottleWatch::ThrottleWatch(Device& device, double patience)
    : ThrottleWatch(
          recent_clocks_of(device),
          [](double seconds) {
            std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
          },
          patience) {}

bool ThrottleWatch::must_repeat() {
  if (!is_throttled(read_())) {
    next_pause_ = first_pause;
    return false;
  }
  if (patience_ <= 0) {
    ++counts_.kept;
    return false;
  }
  const double seconds = std::min(next_pause_, patience_);
  pause_(seconds);
  patience_ -= seconds;
  next_pause_ *= 2;
  ++counts_.repeated;
  return true;
}

double sustained_ms(const std::function<double(int)>& run, double sample_ms) {
  constexpr double half_ms = 500;
  constexpr double max_repeats = 50'000;
  const int repeats = static_cast<int>(std::clamp(half_ms / sample_ms, 1.0, max_repeats));
  run(repeats);
  return run(repeats);
}

}  // namespace kevo::gpu
