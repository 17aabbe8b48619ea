#pragma once

#include <vector>

#include "gpu/judge/slot.hpp"
#include "gpu/judge/trials.hpp"

namespace kevo::gpu {

/// A problem's tensors on the device, at one set of dims.
class Operands {
 public:
  /// With `wide`, every floating tensor is f64.
  Operands(Device& device, const Problem& problem, const DimValues& dims, bool wide);

  /// Lays out the tensors for the trial and fills its inputs.
  void stage(const Trial& trial, double rescale, const Jitter& jitter = {});

  /// Poisons the outputs, refills what is updated in place, and runs the program.
  double run(Program& program, double seconds, bool timed);

  /// Throws Fault if the last run wrote beside a tensor.
  void check_margins() const;

  /// What a run writes: the inputs updated in place, then the outputs.
  std::vector<Operand> results() const;

  /// Of the results and their margins.
  std::uint64_t checksum(std::uint64_t key) const;

  const Call& call() const { return call_; }
  const DimValues& dims() const { return dims_; }

  /// What the tensors would take on the device.
  static std::int64_t bytes_for(const Problem& problem, const DimValues& dims, bool wide);

 private:
  void prepare_rehearsal();

  Device& device_;
  const Problem& problem_;
  DimValues dims_;
  std::vector<Slot> slots_;
  std::vector<Slot> rehearsal_slots_;
  std::vector<Fill> fills_;
  Call call_;
};

}  // namespace kevo::gpu
