// What a trial's outputs should be, and how close they must come.
#pragma once

#include <memory>
#include <vector>

#include "gpu/judge/acceptance.hpp"
#include "gpu/judge/trials.hpp"

namespace kevo::gpu {

struct HeldTensor {
  std::unique_ptr<Buffer> buffer;
  Span span;
};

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

/// The reference, built with double tensors and as declared.
struct References {
  Program& wide;
  Program& declared;
  double seconds;
};

/// Throws Error if the reference fails.
Truth compute_truth(Device& device, const Problem& problem, const References& references,
                    const Trial& trial);

/// The most that computing a truth holds at once at these dims, the truth included.
std::int64_t truth_working_bytes(const Problem& problem, const DimValues& dims);

}  // namespace kevo::gpu
