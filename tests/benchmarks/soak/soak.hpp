#pragma once

#include <map>

#include "tests/benchmarks/soak/gauges.hpp"

namespace kevo::bench {

struct SoakPlan {
  Target target = Target::cpu;
  int evaluations = 20'000;
  int workers = 0;  ///< 0 means one for each GPU, or for every two cores.
};

struct SoakResult {
  int workers = 0;
  double seconds = 0;
  std::map<std::string, int> verdicts;
  int calls = 0;
  int failed_calls = 0;
  int workers_killed = 0;
  int orphans = 0;               ///< Left once kevod has stopped.
  std::vector<int> evaluations;  ///< At each reading of the gauges.
  std::vector<Gauge> gauges;
};

/// With a kevod and an archive of its own. Throws Error if kevod ends, or stalls for minutes.
SoakResult soak(const SoakPlan& plan);

}  // namespace kevo::bench
