// The programs to beat.
#pragma once

#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

struct Baselines {
  std::vector<Baseline> loaded;  ///< Between them they run every case.
  std::vector<MissingBaseline> missing;
  std::vector<std::string> notes;  ///< One for each that is meant for another device.
};

/// The forms of `baseline.py` where PyTorch is installed, or else the main C++ baseline; then the
/// listed ones; then the plain reference, for the cases that none of those runs. Throws Error if
/// one is installed and does not load.
Baselines load_baselines(Device& device, const CompiledProblem& compiled,
                         const WorkerLimits& limits);

/// The one that calibration consults, which is never a listed one.
Baseline load_main_baseline(Device& device, const CompiledProblem& compiled,
                            const WorkerLimits& limits);

}  // namespace kevo::gpu
