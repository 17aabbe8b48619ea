// What must stay flat.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "evo/types/problem.hpp"
#include "tests/benchmarks/soak/growth.hpp"

namespace kevo::bench {

struct Gauge {
  std::string name;
  Level level = Level::floor;
  double allowance = 0;  ///< The gain from the middle third to the last that still counts as flat.
  std::function<double()> read;
  std::vector<double> series;

  Growth growth() const { return growth_of(series, level); }
  bool flat() const { return growth().gain() <= allowance; }
};

/// `seats` is the number of workers and compilers. This process must adopt orphans, to count them.
std::vector<Gauge> gauges_for(pid_t kevod, Target target, int seats);

/// kevod's long-lived children whose name starts so.
std::vector<pid_t> workers_of(pid_t kevod, const std::string& name);

}  // namespace kevo::bench
