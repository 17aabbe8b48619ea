// The judge's stages after compiling, the same on every target.
#pragma once

#include <list>

#include "gpu/judge/verifier.hpp"

namespace kevo::gpu {

/// A device worker's whole job. Throws Error for failures that are no kernel's fault.
class Judge {
 public:
  explicit Judge(Device& device) : device_(device) {}

  Response answer(const Request& request);

 private:
  Judgement measure(const Measure& order, const WorkerLimits& limits);
  bool holds(const CompiledProblem& compiled) const;
  Verifier& verifier_for(const CompiledProblem& compiled, const WorkerLimits& limits);
  void reseed();
  /// For requests that bring one set of tensors of their own.
  void make_room();
  /// For requests that need all the memory.
  void forget();

  Device& device_;
  TruthCache truths_;
  /// The latest first. Each may hold a Python process, which takes seconds to start again.
  std::list<Verifier> verifiers_;
  /// That of the latest validation or confirmation, kept for the screenings that follow.
  std::shared_ptr<TorchBridge> python_;
  std::uint64_t seed_ = fresh_seed();
  int measured_with_seed_ = 0;
};

/// A device worker's `main`. The device is opened at the first request, so that a failure to open
/// it reaches the client as a message.
int serve_as_judge(std::unique_ptr<Device> (*open_device)());

}  // namespace kevo::gpu
