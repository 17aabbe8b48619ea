// A problem's Python files, run by kevo_bridge/ in a process of its own on the judge's own tensors.
// It works on the device only while the judge waits for it.
#pragma once

#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// `reference.py`, which computes in the types of the tensors that it is called with. Nothing need
/// start before its first run. Its runs throw Error if PyTorch is missing or the file is broken.
std::unique_ptr<Program> start_torch_reference(Device& device, const Problem& problem,
                                               const WorkerLimits& limits);

/// `baseline.py`: eager, and under torch.compile if the problem asks. None if the problem has no
/// such file, or the machine no PyTorch for the device; throws Error if the file is broken.
/// torch.compile compiles in a case's first timed run. If that throws, the others still work.
std::vector<Baseline> start_torch_baselines(Device& device, const Problem& problem,
                                            const WorkerLimits& limits);

}  // namespace kevo::gpu
