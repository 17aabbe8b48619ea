// A problem's Python files, run by kevo_bridge/ in a process of its own on the judge's own tensors.
// It works on the device only while the judge waits for it.
#pragma once

#include <variant>
#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// `reference.py`, which computes in the types of the tensors that it is called with. Nothing need
/// start before its first run. Its runs throw Error if PyTorch is missing or the file is broken.
/// kevo_bridge/truth.py explains the variants.
std::unique_ptr<Program> start_torch_reference(Device& device, const Problem& problem,
                                               const WorkerLimits& limits,
                                               const std::string& variant = "plain");

class TorchBridge;

/// Starts the process for `baseline.py`, if there is one, and does not wait. It ends with the last
/// that holds it.
std::shared_ptr<TorchBridge> start_python_early(const Problem& problem, const WorkerLimits& limits);

/// Starts nothing, but keeps the problem's process alive once something has started it.
std::shared_ptr<TorchBridge> hold_python(const Problem& problem, const WorkerLimits& limits);

/// `baseline.py`: eager, and in the problem's modes of torch.compile. None if the problem has no
/// such file, or if no PyTorch for the target is installed and kevo.toml names no Python. Throws
/// Error if PyTorch or the file is broken. torch.compile compiles in a case's first timed run.
std::vector<Baseline> start_torch_baselines(Device& device, const Problem& problem,
                                            const WorkerLimits& limits);

/// A baseline, or the reason why it is not installed.
using BaselineOrAbsence = std::variant<Baseline, std::string>;

/// A listed one. Throws Error if all that it imports is installed, and it does not load.
BaselineOrAbsence start_torch_baseline(Device& device, const Problem& problem,
                                       const BaselineSettings& listed, const WorkerLimits& limits);

/// `inputs.py`. Nothing need start before its first use, and its failures throw Error.
class TorchGenerator {
 public:
  virtual ~TorchGenerator() = default;

  /// Whether its function `inputs` takes this input.
  virtual bool rewrites(const std::string& input) = 0;

  /// Lets `inputs` or `example` rewrite the call's operands.
  virtual void run(const std::string& function, const Call& call, const DimValues& dims,
                   std::uint64_t seed) = 0;
};

/// Null if the problem has no such file.
std::unique_ptr<TorchGenerator> load_torch_generator(Device& device, const Problem& problem,
                                                     const WorkerLimits& limits);

}  // namespace kevo::gpu
