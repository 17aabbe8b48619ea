// What an input set's outputs should be, and how close they must come.
#pragma once

#include <memory>
#include <vector>

#include "gpu/judge/acceptance.hpp"
#include "gpu/judge/inputs.hpp"
#include "gpu/judge/references.hpp"

namespace kevo::gpu {

struct ExpectedOutput {
  HeldTensor values;  ///< In f32 where that is as good as exact, which halves the memory.
  std::vector<HeldTensor> alternates;
  Segments segments;
  Tolerance tolerance;
  bool unbounded = false;  ///< It holds NaN or infinity.

  Comparison comparison(Device& device, const Span& got) const;
};

struct Truth {
  double rescale = 1;                   ///< For `input_fill`.
  std::vector<ExpectedOutput> outputs;  ///< In the order of `Operands::results`.

  std::int64_t bytes() const;
};

/// Throws Error if the reference fails.
Truth compute_truth(Device& device, const Problem& problem, const References& references,
                    InputMaker& inputs, const InputSet& set);

/// The most that computing a truth holds at once at these dims, the truth included.
std::int64_t truth_working_bytes(const Problem& problem, const DimValues& dims);

}  // namespace kevo::gpu
