#pragma once

#include <sched.h>

#include "evo/types/environment.hpp"

namespace kevo::gpu {

/// With the ceilings of one core.
Environment describe_processor();

std::int64_t memory_bytes();

/// Overwrites L1 and L2. The shared last level stays warm.
void evict_private_caches();

/// Keeps this thread, and the children that it starts, on the core where it is: the caches that it
/// evicts are then the kernel's, and no wake-up crosses cores.
class OneCore {
 public:
  OneCore();
  ~OneCore();
  OneCore(const OneCore&) = delete;
  OneCore& operator=(const OneCore&) = delete;

 private:
  cpu_set_t before_{};
};

}  // namespace kevo::gpu
