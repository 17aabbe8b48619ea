#pragma once

#include <vector>

#include "gpu/judge/inputs.hpp"
#include "gpu/judge/slot.hpp"

namespace kevo::gpu {

/// A problem's tensors on the device, at one set of dims.
class Operands {
 public:
  /// With `fp64`, every floating tensor is f64.
  Operands(Device& device, const Problem& problem, InputMaker& inputs, const DimValues& dims,
           bool fp64);

  /// Lays out the tensors for the input set and fills its inputs.
  void stage(const InputSet& set, double rescale, const Jitter& jitter = {});

  /// Poisons the outputs and refills what is updated in place: the call is then good for one run.
  const Call& next_call(double seconds, bool timed);

  /// Throws Fault if the last run wrote beside a tensor, or between its elements.
  void check_margins() const;

  /// What a run writes: the inputs updated in place, then the outputs.
  std::vector<Operand> results() const;

  /// Of the results and their margins.
  std::uint64_t checksum(std::uint64_t key) const;

  const DimValues& dims() const { return dims_; }

  /// What the tensors would take on the device.
  static std::int64_t bytes_for(const Problem& problem, const DimValues& dims, bool fp64);

 private:
  void prepare_rehearsal();

  Device& device_;
  const Problem& problem_;
  InputMaker& inputs_;
  DimValues dims_;
  InputSet set_;
  std::vector<Slot> slots_;
  std::vector<HeldTensor> rehearsal_;
  std::vector<InputValues> values_;
  Call call_;
};

}  // namespace kevo::gpu
