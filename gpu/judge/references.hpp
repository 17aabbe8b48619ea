// The programs that a problem brings: those that give its truth, and those to beat.
#pragma once

#include <memory>
#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

struct References {
  std::shared_ptr<Program> fp64;  ///< For f64 tensors; null where the baseline is the truth.
  std::shared_ptr<Program> declared;
  double seconds = 0;
};

References load_references(Device& device, const CompiledProblem& compiled,
                           const WorkerLimits& limits);

/// Those of `baseline.py` where PyTorch is installed; or the native one; or the plain reference.
std::vector<Baseline> load_baselines(Device& device, const CompiledProblem& compiled,
                                     const WorkerLimits& limits);

}  // namespace kevo::gpu
