// The little that kevo asks of NVIDIA's management library, which comes with the driver and is
// loaded on first use. It makes no CUDA context. Thread-safe.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

namespace kevo::nvml {

struct Card {
  void* handle = nullptr;
  std::string uuid;
  std::string name;
};

/// In the order of the PCI bus. None if there is no driver.
std::vector<Card> cards();

/// The processes that have a compute context there. One that also draws is part of the desktop,
/// and is left out. The ids may belong to another pid namespace.
std::set<pid_t> computing_on(const Card& card);

struct Clocks {
  int sm_mhz = 0;  ///< 0 if the driver does not tell.
  int max_sm_mhz = 0;
  bool held_back = false;  ///< By power or heat, and not by idleness or a clock that was set.
};

Clocks clocks_of(const Card& card);

}  // namespace kevo::nvml
