// The programs that give a problem's truth.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

struct References {
  std::shared_ptr<Program> fp64;  ///< For f64 tensors; null where the baseline is the truth.
  std::shared_ptr<Program> declared;
  double seconds = 0;

  // For calibration, where the problem has them.
  std::shared_ptr<Program> single;     ///< At the declared types, and with no help from fp64.
  std::shared_ptr<Program> perturbed;  ///< `fp64`, with each product off by `product_perturbation`.
  std::vector<std::shared_ptr<Program>>
      other_choices;  ///< `fp64`, choosing otherwise where it may.
  std::function<const Baseline*()>
      baseline;  ///< Loaded at the first call. Null if it is the truth.
};

/// `compiled` and `limits` must outlive the result.
References load_references(Device& device, const CompiledProblem& compiled,
                           const WorkerLimits& limits);

/// The problem's definition, at the declared types.
std::unique_ptr<Program> load_declared(Device& device, const CompiledProblem& compiled,
                                       const WorkerLimits& limits);

}  // namespace kevo::gpu
