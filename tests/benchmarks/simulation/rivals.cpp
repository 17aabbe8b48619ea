#include "tests/benchmarks/simulation/rivals.hpp"

#include "tests/benchmarks/simulation/landscape.hpp"

namespace kevo::simulation {

std::vector<double> run_rival(Rival rival, std::uint64_t seed, int replies, int repairs) {
  Random random{~seed};
  const Landscape landscape(random);
  Program best;
  Program latest;
  int repaired = 0;
  std::vector<double> times;
  for (int reply = 0; reply < replies; ++reply) {
    if (latest.broken && repaired < repairs) {
      latest = repair(latest, random);
      ++repaired;
    } else {
      const Program parent = rival == Rival::sequential_revision ? best : Program{};
      latest = implement(parent, imagine(parent, random), random);
      repaired = 0;
    }
    if (!latest.broken && landscape.tuned_time(latest) < landscape.tuned_time(best)) best = latest;
    times.push_back(landscape.tuned_time(best));
  }
  return times;
}

}  // namespace kevo::simulation
