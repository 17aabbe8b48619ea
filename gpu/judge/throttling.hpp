// What a device's clock does to timing: samples that it spoils, and the time under sustained load.
#pragma once

#include <functional>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// Says after each sample whether to take it again, because the device was throttling.
class ThrottleWatch {
 public:
  /// Its pauses, which let the device recover, last `patience` seconds in all. After that it only
  /// counts, since some GPUs throttle under any load.
  ThrottleWatch(std::function<nvml::Clocks()> read, std::function<void(double seconds)> pause,
                double patience);
  ThrottleWatch(Device& device, double patience);

  /// Pauses before it returns true.
  bool must_repeat();

  const Throttling& counts() const { return counts_; }

 private:
  static constexpr double first_pause = 0.025;

  std::function<nvml::Clocks()> read_;
  std::function<void(double)> pause_;
  double patience_;
  double next_pause_ = first_pause;
  Throttling counts_;
};

/// `run` repeats a sample of `sample_ms` so many times with no pause, and returns the mean time of
/// a call. The result is that of the second half of a second of such load.
double sustained_ms(const std::function<double(int repeats)>& run, double sample_ms);

}  // namespace kevo::gpu
