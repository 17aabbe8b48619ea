// Whether a problem's device can take an agent's work. For the loop's thread only.
#pragma once

#include "daemon/scheduling/scheduler.hpp"

namespace kevo::tools {

/// The device is missing, taken or broken.
struct DeviceAbsent : Error {
  using Error::Error;
};

class DeviceCheck {
 public:
  explicit DeviceCheck(Scheduler& scheduler) : scheduler_(scheduler) {}

  /// False while kevod finds out, which ends with a turn of the scheduler. Throws DeviceAbsent.
  bool ready(const std::string& problem);

 private:
  Scheduler& scheduler_;
  Clock::time_point next_retry_;
};

}  // namespace kevo::tools
